/*
 * perfsim for C++17: handles that own, options that know their size, and lambdas for scenarios.
 * It is all inline, and every C call still takes these objects. docs/cpp.md is the guide.
 */
#ifndef PERFSIM_PERFSIM_HPP
#define PERFSIM_PERFSIM_HPP

#include <perfsim/perfsim.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace perfsim
{

/** Returns @result, unless it is a negative errno: then throws that, with perfsim_error(). */
template <class Result> Result check(Result result)
{
	if (result < 0)
		throw std::system_error(static_cast<int>(-result), std::generic_category(),
					perfsim_error());
	return result;
}

/** Any struct that has a size, perf_event_attr too: zeroed, or a copy, with that size filled in. */
template <class Struct> struct Options : Struct {
	Options(const Struct &given = {}) : Struct(given)
	{
		this->size = sizeof(Struct);
	}

	operator const Struct *() const
	{
		return this;
	}
};

/** A sample with its own copy of the record, which its pointers lead into. */
class Sample : public perfsim_sample
{
      public:
	Sample(const perf_event_attr &attr, const perf_event_header *record) : perfsim_sample()
	{
		auto copy =
			std::make_shared<std::vector<uint64_t>>(record->size / sizeof(uint64_t));

		std::memcpy(copy->data(), record, copy->size() * sizeof(uint64_t));
		words = copy;
		check(perfsim_record_decode(
			&attr, reinterpret_cast<const perf_event_header *>(words->data()), this));
	}

	/** The start of the raw data, as in raw_as<trace_net_rx_record>(). Throws if it is shorter.
	 */
	template <class Record> Record raw_as() const
	{
		Record record;

		if (raw_size < sizeof(record))
			throw std::system_error(EBADMSG, std::generic_category(),
						"the sample's raw data is shorter than the struct");
		std::memcpy(&record, raw, sizeof(record));
		return record;
	}

	friend std::ostream &operator<<(std::ostream &out, const Sample &sample)
	{
		return out << "{tid " << sample.tid << ", time " << sample.time << ", cpu "
			   << sample.cpu << ", period " << sample.period << "}";
	}

      private:
	std::shared_ptr<const std::vector<uint64_t>> words;
};

/** A view of a ring that is mapped at @page, by whatever means. @flags are a reader's. */
class Ring
{
      public:
	Ring() = default;

	Ring(perf_event_mmap_page *mapped, const perf_event_attr &event_attr,
	     unsigned int flags = 0)
	    : page(mapped), attr(event_attr), reader_flags(flags)
	{
	}

	/** Take every record that is there, and return the samples. */
	std::vector<Sample> read() const
	{
		const auto reader = std::make_unique<perfsim_reader>();
		const perf_event_header *record;
		std::vector<Sample> samples;

		check(perfsim_reader_init(reader.get(), page, &attr, reader_flags));
		while (check(perfsim_reader_next(reader.get(), &record)))
			if (record->type == PERF_RECORD_SAMPLE)
				samples.emplace_back(attr, record);
		return samples;
	}

	/** The same, but from a copy: nothing is consumed. No other thread may be writing. */
	std::vector<Sample> peek() const
	{
		check(perfsim_ring_summary(page, &attr, nullptr, 0));

		const auto *start = reinterpret_cast<const uint64_t *>(page);
		std::vector<uint64_t> copy(start, start + (page->data_offset + page->data_size) /
								  sizeof(uint64_t));

		return Ring(reinterpret_cast<perf_event_mmap_page *>(copy.data()), attr,
			    reader_flags)
			.read();
	}

	/** As in "SAMPLE*3 LOST(30) SAMPLE". Nothing is consumed. */
	std::string summary() const
	{
		return text(perfsim_ring_summary);
	}

	friend std::ostream &operator<<(std::ostream &out, const Ring &ring)
	{
		return out << ring.text(perfsim_ring_print);
	}

	perf_event_mmap_page *page = nullptr;
	perf_event_attr attr = {};

      private:
	std::string text(decltype(perfsim_ring_print) render) const
	{
		std::vector<char> buffer(check(render(page, &attr, nullptr, 0)) + 1);

		render(page, &attr, buffer.data(), buffer.size());
		return buffer.data();
	}

	unsigned int reader_flags = 0;
};

/** A machine, which is destroyed once its last copy and its last Event have gone. */
class Machine
{
      public:
	explicit Machine(const perfsim_machine_options &options = {})
	{
		check(perfsim_machine_create(Options(options), &handle));
		owner.reset(handle, perfsim_machine_destroy);
	}

	/**
	 * This thread's machine, as in a scenario. It is only borrowed, and so are the events that
	 * are opened through it: their destructors leave them to the machine.
	 */
	static Machine current()
	{
		return Machine(perfsim_current_machine());
	}

	operator perfsim_machine *() const
	{
		return handle;
	}

	/** Register @tracepoint, and return an attr that samples each hit with @sample_type. */
	Options<perf_event_attr> attr_of(perfsim_tracepoint &tracepoint,
					 uint64_t sample_type = 0) const
	{
		Options<perf_event_attr> attr;

		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = check(perfsim_tracepoint_register(handle, &tracepoint));
		attr.sample_period = sample_type != 0;
		attr.sample_type = sample_type;
		return attr;
	}

      private:
	friend class Event;

	explicit Machine(perfsim_machine *borrowed) : handle(borrowed)
	{
	}

	perfsim_machine *handle = nullptr;
	std::shared_ptr<perfsim_machine> owner;
};

/** An open event, with its ring once that is mapped. It can be moved, but not copied. */
class Event
{
      public:
	Event() = default;

	Event(const Machine &machine, const perf_event_attr &given, pid_t pid = 0, int cpu = -1,
	      perfsim_event *group = nullptr, unsigned long flags = 0)
	    : owner(machine.owner)
	{
		Options attr(given);

		check(perfsim_event_open(machine, &attr, pid, cpu, group, flags, &handle));
		mapped.attr = attr;
	}

	Event(Event &&other) noexcept
	{
		swap(other);
	}

	Event &operator=(Event other) noexcept
	{
		swap(other);
		return *this;
	}

	~Event()
	{
		if (owner)
			close();
	}

	operator perfsim_event *() const
	{
		return handle;
	}

	/** Map a writable ring with @data_pages, unless one of that size is mapped already. */
	const Ring &map(size_t data_pages)
	{
		if (!mapped.page || mapped.page->data_size != data_pages * PERFSIM_PAGE_SIZE)
			check(perfsim_event_map(handle, data_pages, &mapped.page));
		return mapped;
	}

	const Ring &ring() const
	{
		return mapped;
	}

	int64_t count() const
	{
		return check(perfsim_event_count(handle));
	}

	/** Unmap and close it now. */
	void close() noexcept
	{
		if (mapped.page)
			perfsim_event_munmap(handle, std::exchange(mapped.page, nullptr));
		perfsim_event_close(std::exchange(handle, nullptr));
		owner.reset();
	}

	friend std::ostream &operator<<(std::ostream &out, const Event &event)
	{
		perfsim_hits hits;

		if (perfsim_event_hits(event, -1, &hits))
			return out << "an event that is not open";
		out << "a count of " << perfsim_event_count(event) << "; of its hits, "
		    << hits.filtered << " were filtered and "
		    << hits.recursion + hits.too_large + hits.stopped + hits.gated << " dropped";
		return event.mapped.page ? out << "\n" << event.mapped : out;
	}

      private:
	void swap(Event &other) noexcept
	{
		std::swap(owner, other.owner);
		std::swap(handle, other.handle);
		std::swap(mapped, other.mapped);
	}

	std::shared_ptr<perfsim_machine> owner;
	perfsim_event *handle = nullptr;
	Ring mapped;
};

/** What a search or a sweep found. It prints as its text. */
struct Report : perfsim_report {
	bool failed = false;

	friend std::ostream &operator<<(std::ostream &out, const Report &report)
	{
		return out << report.text;
	}
};

/**
 * The steps of struct perfsim_scenario, as lambdas. One that throws fails its run. A failed run is
 * left by longjmp(), so keep whatever has a destructor outside the lambdas, and capture it.
 */
struct Scenario {
	using Step = std::function<void()>;

	struct Interrupt {
		Step handler;
		perfsim_context context = PERFSIM_NMI;
		int cpu = 0;
	};

	const char *name = nullptr;
	Options<perfsim_machine_options> machine;
	Step setup;
	std::vector<Step> bodies;
	std::vector<Interrupt> interrupts;
	Step after_handler, check, teardown;

	/** perfsim_explore(). It throws only if there could be no search. */
	Report explore(const perfsim_search &search = {}) const
	{
		auto scenario = common<perfsim_scenario>();
		Report report{};

		require(bodies.size() <= PERFSIM_MAX_BODIES &&
				interrupts.size() <= PERFSIM_MAX_SCENARIO_INTERRUPTS,
			"the scenario has too many bodies or interrupts");
		set_bodies(scenario, std::make_index_sequence<PERFSIM_MAX_BODIES>());
		set_interrupts(scenario,
			       std::make_index_sequence<PERFSIM_MAX_SCENARIO_INTERRUPTS>());
		report.failed = perfsim::check(perfsim_explore(scenario, Options(search), &report));
		return report;
	}

	/** perfsim_sweep() of the one interrupt over the one body. Of @how it takes the last
	 * options. */
	Report sweep(const perfsim_sweep_options &how = {}) const
	{
		auto options = common(how);
		Report report{};

		require(bodies.size() == 1 && interrupts.size() == 1 && !interrupts[0].cpu,
			"a sweep needs one body, and one interrupt on CPU 0");
		options.body = call_body<0>;
		options.handler = call_interrupt<0>;
		options.context = interrupts[0].context;
		report.failed = perfsim::check(perfsim_sweep(options, &report));
		return report;
	}

      private:
	static void require(bool condition, const char *message)
	{
		if (!condition)
			throw std::system_error(EINVAL, std::generic_category(), message);
	}

	/* No exception may pass through the library, and no longjmp() may leave a catch block. */
	static void call(const Step &step)
	{
		char message[sizeof(perfsim_report::message)];

		try {
			step();
			return;
		} catch (const std::exception &exception) {
			std::snprintf(message, sizeof(message), "%s", exception.what());
		} catch (...) {
			std::snprintf(message, sizeof(message), "an exception was thrown");
		}
		perfsim_fail("%s", message);
	}

	template <Step Scenario::*step> perfsim_handler_fn *handler_for() const
	{
		if (!(this->*step))
			return nullptr;
		return [](void *self) { call(static_cast<const Scenario *>(self)->*step); };
	}

	template <size_t index> static void call_body(void *self)
	{
		call(static_cast<const Scenario *>(self)->bodies[index]);
	}

	template <size_t index> static void call_interrupt(void *self)
	{
		call(static_cast<const Scenario *>(self)->interrupts[index].handler);
	}

	template <size_t... index>
	void set_bodies(perfsim_scenario &scenario, std::index_sequence<index...>) const
	{
		perfsim_handler_fn *const all[] = { call_body<index>... };

		for (size_t i = 0; i < bodies.size(); i++)
			scenario.bodies[i] = bodies[i] ? all[i] : nullptr;
	}

	template <size_t... index>
	void set_interrupts(perfsim_scenario &scenario, std::index_sequence<index...>) const
	{
		perfsim_handler_fn *const all[] = { call_interrupt<index>... };

		for (size_t i = 0; i < interrupts.size(); i++)
			scenario.interrupts[i] = { all[i], interrupts[i].context,
						   interrupts[i].cpu };
	}

	template <class Struct> Options<Struct> common(const Struct &given = {}) const
	{
		Options options(given);

		options.name = name;
		options.machine = machine;
		options.setup = handler_for<&Scenario::setup>();
		options.after_handler = handler_for<&Scenario::after_handler>();
		options.check = handler_for<&Scenario::check>();
		options.teardown = handler_for<&Scenario::teardown>();
		options.data = const_cast<Scenario *>(this);
		return options;
	}
};

} // namespace perfsim

#endif
