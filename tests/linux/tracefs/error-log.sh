# error_log keeps the last eight complaints of its own instance.
. ./common

put $enter/filter 'mask == 1 && nothing == 2'
put $enter/filter 'mask <> 1'
put $enter/filter '(mask == 1'
put $enter/filter ''
put set_event nothing
steady error_log
add error_log kept
grep -c error: error_log
for number in 1 2 3 4 5 6 7; do
	put $enter/filter "field$number == 0"
done
grep Command error_log
put error_log ''
show error_log
mkdir instances/own
put instances/own/$enter/filter 'mask == "text"'
show error_log
steady instances/own/error_log
