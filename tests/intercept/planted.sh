#!/usr/bin/env bash
# Plant each of six bugs in the cookbook's profiler. Its test must pass without it, and fail with it.
#
#   planted.sh COMPILER BUILD_DIR
set -euo pipefail
cc=$1 build=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
source=$root/examples/profiler
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
read -ra check < <(pkg-config --cflags --libs check)

# compile PROFILER.c FLAG...: build the tests as ./test.
compile() {
	[ -e "tests${2-}.o" ] ||
		"$cc" "${@:2}" -g1 -I"$root/include" -c -o "tests${2-}.o" "$source/profiler_test.c"
	"$cc" "${@:2}" -g1 -I"$source" -o test "$1" "tests${2-}.o" -L"$build" -Wl,-rpath,"$build" \
		-Wl,--no-as-needed -lperfsim-intercept -lperfsim "${check[@]}" -pthread
}

# plant TEST CHANGE COMPLAINT FLAG...: with the sed script CHANGE, TEST fails and says COMPLAINT.
plant() {
	sed "$2" "$source/profiler.c" >buggy.c
	compile buggy.c "${@:4}"
	if CK_RUN_CASE=$1 setarch -R ./test >output 2>&1 || ! grep -q "$3" output; then
		echo "$1 did not find the bug $2:"
		cat output
		exit 1
	fi
}

compile "$source/profiler.c"
./test
plant an_interrupted_wait_goes_on 's/ && errno != EINTR//' 'profiler_close.*== 4'
plant no_failure_leaves_anything_open '/^\t\tclose(fd);/d' 'after mmap failed, 1 more descriptor'
plant an_old_kernel_will_do 's/fd < 0 && errno == EINVAL/0/' 'profiler_open.*== 22'
plant offline_cpus_are_left_out 's/errno == ENODEV ? 0 : errno/errno/' 'profiler_open.*== 19'
plant records_are_read_before_they_are_released \
	's/^\twhile (position < head)/\tring->data_tail = head;\n&/' 'in read_ring'

# Without address randomisation, since older sanitizers cannot start under as much as newer hosts have.
if ! echo 'int main(void) {}' | "$cc" -fsanitize=thread -x c -o probe - || ! setarch -R ./probe; then
	echo "SKIPPED the missing acquire: ThreadSanitizer does not work here"
	exit 77
fi
compile "$source/profiler.c" -fsanitize=thread
setarch -R ./test
plant another_thread_sees_whole_records 's/__ATOMIC_ACQUIRE/__ATOMIC_RELAXED/' \
	'ThreadSanitizer: data race' -fsanitize=thread
