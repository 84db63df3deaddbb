/*
 * How PERFSIM_TRACEPOINT() expands. Nothing here is for direct use.
 * Linux: include/trace/stages/, which also passes over one list of fields several times.
 */
#ifndef PERFSIM_TRACEPOINT_MACRO_H
#define PERFSIM_TRACEPOINT_MACRO_H

#include <perfsim/format.h>
#include <string.h>

/* A hit calls the shared library through its address table, which saves a jump. */
#if __has_attribute(noplt)
#define PERFSIM_TP_NO_PLT __attribute__((noplt))
#else
#define PERFSIM_TP_NO_PLT
#endif

/* A string argument, measured once. */
struct perfsim_string {
	const char *text;
	size_t size; /* with its terminator */
};

static inline struct perfsim_string perfsim_tp_measure(const char *text)
{
	struct perfsim_string string;

	string.text = text ? text : "(null)";
	string.size = strlen(string.text) + 1;
	return string;
}

/* Append @string to the dynamic data at *@end. Returns its __data_loc word. */
static inline uint32_t perfsim_tp_append(void *record, size_t *end, struct perfsim_string string)
{
	const size_t offset = *end;

	memcpy((char *)record + offset, string.text, string.size);
	*end += string.size;
	return (uint32_t)(string.size << 16 | offset);
}

static inline void perfsim_tp_copy(void *to, const void *from, size_t size, bool is_text)
{
	if (is_text) {
		const char *text = from ? (const char *)from : "(null)";
		const char *end = (const char *)memchr(text, 0, size);

		memset(to, 0, size);
		memcpy(to, text, end ? (size_t)(end - text) : size);
	} else {
		memcpy(to, from, size);
	}
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* The kernel is built with an unsigned plain char, on every architecture. */
#define PERFSIM_TP_IS_CHAR(type) (sizeof(type) == 1 && sizeof(#type) == sizeof("char") && \
				  __builtin_strcmp(#type, "char") == 0)
#ifdef __cplusplus
#define PERFSIM_TP_IS_SIGNED(type) (!PERFSIM_TP_IS_CHAR(type) && (type)-1 < (type)1)
#define PERFSIM_TP_LINKAGE extern "C"
#else
#define PERFSIM_TP_IS_SIGNED(type) _Generic((type)0, signed char: true, short: true, int: true, \
					    long: true, long long: true, default: false)
#define PERFSIM_TP_LINKAGE extern
#endif

/* One macro for each pass and kind of field. */
#define PERFSIM_TP_MEMBER_INT(tag, type, name, n) type name;
#define PERFSIM_TP_MEMBER_ARRAY(tag, type, name, n) type name[n];
#define PERFSIM_TP_MEMBER_CHARS PERFSIM_TP_MEMBER_ARRAY
#define PERFSIM_TP_MEMBER_STRING(tag, type, name, n) uint32_t name;

#define PERFSIM_TP_ARG_INT(tag, type, name, n) type name;
#define PERFSIM_TP_ARG_ARRAY(tag, type, name, n) const type *name;
#define PERFSIM_TP_ARG_CHARS PERFSIM_TP_ARG_ARRAY
#define PERFSIM_TP_ARG_STRING(tag, type, name, n) struct perfsim_string name;

#define PERFSIM_TP_PARAM_INT(tag, type, name, n) type name
#define PERFSIM_TP_PARAM_ARRAY(tag, type, name, n) const type *name
#define PERFSIM_TP_PARAM_CHARS PERFSIM_TP_PARAM_ARRAY
#define PERFSIM_TP_PARAM_STRING(tag, type, name, n) const char *name

#define PERFSIM_TP_PACK_INT(tag, type, name, n) perfsim_args.name = name;
#define PERFSIM_TP_PACK_ARRAY PERFSIM_TP_PACK_INT
#define PERFSIM_TP_PACK_CHARS PERFSIM_TP_PACK_ARRAY
#define PERFSIM_TP_PACK_STRING(tag, type, name, n) \
	perfsim_args.name = perfsim_tp_measure(name); \
	perfsim_size += perfsim_args.name.size;

#define PERFSIM_TP_FILL_INT(tag, type, name, n) to->name = from->name;
#define PERFSIM_TP_FILL_ARRAY(tag, type, name, n) \
	perfsim_tp_copy(to->name, from->name, sizeof(to->name), PERFSIM_TP_IS_CHAR(type));
#define PERFSIM_TP_FILL_CHARS(tag, type, name, n) memcpy(to->name, from->name, sizeof(to->name));
#define PERFSIM_TP_FILL_STRING(tag, type, name, n) to->name = perfsim_tp_append(to, &end, from->name);

#define PERFSIM_TP_ROW(tag, text, name, n, is_signed) \
	{ text, #name, offsetof(struct trace_##tag##_record, name), \
	  sizeof(((struct trace_##tag##_record *)0)->name), n, is_signed },
#define PERFSIM_TP_FIELD_INT(tag, type, name, n) \
	PERFSIM_TP_ROW(tag, #type, name, 0, PERFSIM_TP_IS_SIGNED(type))
#define PERFSIM_TP_FIELD_ARRAY(tag, type, name, n) \
	PERFSIM_TP_ROW(tag, #type "[" #n "]", name, n, PERFSIM_TP_IS_SIGNED(type))
#define PERFSIM_TP_FIELD_CHARS PERFSIM_TP_FIELD_ARRAY
#define PERFSIM_TP_FIELD_STRING(tag, type, name, n) \
	PERFSIM_TP_ROW(tag, "__data_loc char[]", name, 0, false)

/* A weak definition, so that every file that includes it shares one tracepoint. */
#define PERFSIM_TP_DEFINE(system, name, tag, print_fmt, ...) \
	struct trace_##tag##_record { \
		struct perfsim_trace_header header; \
		PERFSIM_TP_EACH(MEMBER, PERFSIM_TP_NOTHING, tag, __VA_ARGS__) \
	}; \
	struct trace_##tag##_args { \
		PERFSIM_TP_EACH(ARG, PERFSIM_TP_NOTHING, tag, __VA_ARGS__) \
	}; \
	static void perfsim_fill_##tag(void *record, const void *args, size_t size) \
	{ \
		struct trace_##tag##_record *to = (struct trace_##tag##_record *)record; \
		const struct trace_##tag##_args *from = (const struct trace_##tag##_args *)args; \
		size_t end = sizeof(*to); \
		PERFSIM_TP_EACH(FILL, PERFSIM_TP_NOTHING, tag, __VA_ARGS__) \
		(void)end, (void)size; \
	} \
	static const struct perfsim_field perfsim_fields_##tag[] = { \
		PERFSIM_TP_EACH(FIELD, PERFSIM_TP_NOTHING, tag, __VA_ARGS__) \
	}; \
	static const struct perfsim_format perfsim_format_##tag = { \
		system, name, perfsim_fields_##tag, PERFSIM_TP_COUNT(__VA_ARGS__), print_fmt \
	}; \
	PERFSIM_TP_LINKAGE struct perfsim_tracepoint tracepoint_##tag; \
	__attribute__((unused)) static inline void \
	trace_##tag(PERFSIM_TP_EACH(PARAM, PERFSIM_TP_COMMA, tag, __VA_ARGS__)) \
	{ \
		if (perfsim_tracepoint_enabled(&tracepoint_##tag)) { \
			struct trace_##tag##_args perfsim_args; \
			size_t perfsim_size = sizeof(struct trace_##tag##_record); \
			PERFSIM_TP_EACH(PACK, PERFSIM_TP_NOTHING, tag, __VA_ARGS__) \
			perfsim_tracepoint_hit(&tracepoint_##tag, &perfsim_args, perfsim_size); \
		} \
	} \
	__attribute__((weak)) struct perfsim_tracepoint tracepoint_##tag = { \
		&perfsim_format_##tag, perfsim_fill_##tag, 0, 0, 0, 0 \
	}

/* Apply a pass to each field, which is a tuple (kind, type, name, length). */
#define PERFSIM_TP_EACH(pass, separator, tag, ...) \
	PERFSIM_TP_JOIN(PERFSIM_TP_, PERFSIM_TP_COUNT(__VA_ARGS__)) \
		(PERFSIM_TP_ONE, separator, (pass, tag), __VA_ARGS__)
#define PERFSIM_TP_ONE(job, field) PERFSIM_TP_SPREAD(PERFSIM_TP_OPEN job, PERFSIM_TP_OPEN field)
#define PERFSIM_TP_SPREAD(...) PERFSIM_TP_PICK(__VA_ARGS__)
#define PERFSIM_TP_PICK(pass, tag, kind, type, name, n) PERFSIM_TP_##pass##_##kind(tag, type, name, n)
#define PERFSIM_TP_OPEN(...) __VA_ARGS__
#define PERFSIM_TP_NOTHING()
#define PERFSIM_TP_COMMA() ,
#define PERFSIM_TP_JOIN(a, b) PERFSIM_TP_PASTE(a, b)
#define PERFSIM_TP_PASTE(a, b) a##b
#define PERFSIM_TP_COUNT(...) PERFSIM_TP_25TH(__VA_ARGS__, \
	24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define PERFSIM_TP_25TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, \
			count, ...) count
#define PERFSIM_TP_1(f, s, t, x) f(t, x)
#define PERFSIM_TP_2(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_1(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_3(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_2(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_4(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_3(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_5(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_4(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_6(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_5(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_7(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_6(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_8(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_7(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_9(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_8(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_10(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_9(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_11(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_10(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_12(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_11(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_13(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_12(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_14(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_13(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_15(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_14(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_16(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_15(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_17(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_16(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_18(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_17(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_19(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_18(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_20(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_19(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_21(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_20(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_22(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_21(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_23(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_22(f, s, t, __VA_ARGS__)
#define PERFSIM_TP_24(f, s, t, x, ...) f(t, x) s() PERFSIM_TP_23(f, s, t, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
