# Write the C blocks of Markdown pages as programs in the folder "out": one for each block that has
# a main(), and one for the rest of each page. docs/contributing.md has the convention.

function has_line(pattern) {
	return ("\n" block) ~ ("\n(" pattern ")")
}

function start_page(    names, count, i) {
	page = out "/" name ".c"
	count = split("assert errno poll stdio stdlib string sys/mman perfsim/check perfsim/perfsim", names)
	for (i = 1; i <= count; i++)
		print "#include <" names[i] ".h>" >page
}

function end_page() {
	if (!page)
		return
	print "int main(void)\n{\n\tSuite *suite = suite_create(\"" name "\");" >page
	print "\tTCase *tests = tcase_create(\"snippets\");\n" tests >page
	print "\tPERFSIM_FAIL_ON_MISUSE();\n\ttcase_set_timeout(tests, 120);" >page
	print "\tsuite_add_tcase(suite, tests);\n\tSRunner *runner = srunner_create(suite);" >page
	print "\tsrunner_run_all(runner, CK_ENV);\n\tconst int failed = srunner_ntests_failed(runner);" >page
	print "\tsrunner_free(runner);\n\treturn failed != 0;\n}" >page
	close(page)
	page = tests = ""
}

function end_block(    program) {
	if (has_line("int main\\(")) {
		program = out "/" name "-" FNR ".c"
		printf "%s", block >program
		close(program)
	} else {
		if (!page)
			start_page()
		if (!has_line("#[a-km-z]|static |START_TEST|PERFSIM_TRACEPOINT")) {
			block = "START_TEST(to_line_" FNR ")\n{\n" block "}\nEND_TEST\n"
			found = "to_line_" FNR " "
		}
		printf "%s", block >page
		gsub(/[^ ]+/, "\ttcase_add_test(tests,&);\n", found)
		tests = tests found
	}
	block = found = ""
}

FNR == 1 {
	end_page()
	name = FILENAME
	gsub(/.*\/|\.md$/, "", name)
}

{ sub(/\r$/, "") }

inside == "" && /^ *(```c|<!-- c) *$/ {
	inside = /```/ ? "```" : "-->"
	indent = match($0, /[^ ]/)
	block = block "#line " FNR + 1 " \"" FILENAME "\"\n"
	next
}

inside != "" && substr($0, indent, 3) == inside {
	end_block()
	inside = ""
	next
}

inside != "" {
	line = substr($0, indent)
	block = block line "\n"
	if (match(line, /^START_TEST\([A-Za-z0-9_]+/))
		found = found substr(line, 12, RLENGTH - 11) " "
}

END { end_page() }
