/*
 * A page fault, as perf sees it. Linux: do_user_addr_fault() and mm_account_fault().
 */
#include <perfsim/work.h>

int perfsim_page_fault(uint64_t addr, bool major)
{
	const uint32_t kind = major ? PERF_COUNT_SW_PAGE_FAULTS_MAJ : PERF_COUNT_SW_PAGE_FAULTS_MIN;

	return perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, addr)
		       ?: perfsim_software_event(kind, 1, addr);
}
