# saved_cmdlines has the names of the tasks that have written.
. ./common

own() { sed -n "s/^$$ /SELF /p" "$1"; }

echo 1 >$enter/enable
own saved_cmdlines
umask 022
own saved_cmdlines
own saved_tgids
printf 'new name' >/proc/$$/comm
umask 022
sleep 0.01
own saved_cmdlines
events
bash -c 'umask 1'
events | tail -n 1
: >trace
own saved_cmdlines
put saved_cmdlines text
for text in 0 x 32769 128 1000 32768; do
	put saved_cmdlines_size $text
	show saved_cmdlines_size
done
