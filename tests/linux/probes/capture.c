/*
 * Run on Linux by record.sh: sample each kprobe event that is named, during one known openat().
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096L
#define USER_PAGE 0x10000000L

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t size;
	unsigned char raw[];
};

static long must(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(1);
	}
	return result;
}

static void capture(const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_TRACEPOINT,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW };
	char path[256], id[16] = "";

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/kprobes/%s/id", name);
	must(read((int)must(open(path, O_RDONLY), path), id, sizeof(id) - 1), path);
	attr.config = strtoul(id, NULL, 10);

	const int fd = (int)must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), name);
	const char *ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
	const struct sample *sample = (const void *)(ring + PAGE);

	must((long)ring, "mmap");
	syscall(SYS_openat, AT_FDCWD, USER_PAGE + 16, O_WRONLY | O_CREAT, 0640);
	printf("%s %d %llx ", name, sample->header.misc, (unsigned long long)sample->ip);
	for (uint32_t i = 0; i < sample->size; i++)
		printf("%02x", sample->raw[i]);
	printf("\n");
}

int main(int argc, char **argv)
{
	char *page = mmap((void *)USER_PAGE, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	const uint64_t pointers[] = { USER_PAGE + 16, USER_PAGE };

	must((long)page, "mmap");
	memcpy(page, pointers, sizeof(pointers));
	strcpy(page + 16, "/no/such/file");
	memset(page + PAGE - 4, 'x', 4);
	for (int i = 1; i < argc; i++)
		capture(argv[i]);
	return 0;
}
