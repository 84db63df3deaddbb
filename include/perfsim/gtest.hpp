/*
 * Matchers for GoogleTest. One that fails prints the ring, or the run that failed. None consumes a
 * record. Only this header needs GoogleTest: link with its gmock library. docs/cpp.md is the guide.
 */
#ifndef PERFSIM_GTEST_HPP
#define PERFSIM_GTEST_HPP

#include <gmock/gmock.h>
#include <perfsim/perfsim.hpp>

namespace perfsim
{

/** A Ring whose summary is the string, or fits the matcher, @summary. */
inline testing::Matcher<const Ring &> HasRecords(const testing::Matcher<std::string> &summary)
{
	return testing::Property("summary", &Ring::summary, summary);
}

/** A Ring whose unread samples fit @samples, such as SizeIs(3) or Each(Field(&Sample::cpu, 1))). */
inline testing::Matcher<const Ring &>
HasSamples(const testing::Matcher<const std::vector<Sample> &> &samples)
{
	return testing::Property("samples", &Ring::peek, samples);
}

/** An Event whose count is, or fits, @count. A failure says where its hits went. */
inline testing::Matcher<const Event &> HasCount(const testing::Matcher<int64_t> &count)
{
	return testing::Property("count", &Event::count, count);
}

/** A Report in which no run failed. */
inline testing::Matcher<const Report &> Passes()
{
	return testing::Field("failed", &Report::failed, false);
}

/** From now on, a misuse fails the test that is running. */
inline void FailOnMisuse()
{
	perfsim_set_misuse_handler(
		[](const perfsim_misuse *misuse, void *) {
			ADD_FAILURE() << "misuse " << misuse->name << ": " << misuse->message;
		},
		nullptr);
}

} // namespace perfsim

#endif
