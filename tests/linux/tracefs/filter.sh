# The filter of one event.
. ./common

passed() {
	: >trace
	umask 1 && umask 2 && umask 3 && umask 022
	bodies | tr '\n' ' '
	echo
}

echo 1 >$enter/enable
for text in 'mask == 2' 'mask > 1 && mask < 4' '  !(mask & 1)  ' 'mask == 1\r' 'comm == "bash" && mask == 3' \
	'COMM != bash' 'cpu == 1' 'mask = 2' 'nothing == 1' '(mask == 1' 'mask == 1 &&' 'mask ~ "a"' '' ' 0 ' 00 \
	'mask == 1' 0; do
	put $enter/filter "$text"
	cat $enter/filter
	passed
done
add $enter/filter 'mask == 1'
add $enter/filter 'mask == 2'
: >$enter/filter
show $enter/filter
echo 0 >$enter/enable
echo 1 >$enter/enable
passed
for size in 4095 4096; do
	printf "%-${size}s" 'mask == 3' >"$said.long"
	try "$size bytes" dd if="$said.long" of=$enter/filter bs=8192 status=none
	passed
done
rm "$said.long"

echo "only a read from the start gives anything:"
put $enter/filter "mask = 1"
show $enter/filter
