/* SPDX-License-Identifier: BSD-3-Clause */
/* uroce top: the table of uroce stat, again and again. */
#include "../command.h"
#include "arguments.h"
#include "report.h"
#include "sample.h"
#include "stop.h"

#include <curses.h>
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
	"usage: uroce top [-i SECONDS] [-n COUNT] [PID...]\n\n"
	"Keeps the table of `uroce stat` on the screen, for as long as one of the PIDs\n"
	"lasts. Without a PID it shows your programs as they come and go.\n\n"
	"  -i, --interval SECONDS  between updates; 1 by default, 60 at most\n"
	"  -n, --qps COUNT|all     QPs to list for each device, those in trouble first\n"
	"                          and then the busiest; 20 by default\n"
	"  -h, --help              show this text\n\n"
	"The arrow and page keys scroll, and q or Ctrl-C quits.\n\n"
	"Examples:\n"
	"  uroce top\n"
	"  uroce top -i 0.2 --qps all $(pidof uroce-nvmf)\n";

struct top {
	int interval_ms;
	size_t most_qps;
	pid_t *pids;
	json_t *report; /* NULL until there have been two samples */
	int first_line;
};

static void
parse_options(struct top *top, int argc, char **argv)
{
	static const struct option known[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "qps", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (int letter; (letter = next_option(argc, argv, ":i:n:h", known, usage)) != -1;) {
		if (letter == 'i')
			top->interval_ms = parse_interval_ms(optarg);
		else
			top->most_qps = parse_qp_limit(optarg);
	}
	top->pids = parse_pids(argv + optind);
}

/* Returns lines that each end in a newline, for the caller to free. */
static char *
render(const struct top *top)
{
	char *text = NULL;
	size_t size;
	FILE *page = open_memstream(&text, &size);

	if (!page)
		return NULL;
	table_print(page, top->report, COLS);
	if (!ftell(page))
		fputs(top->report ? "No process of yours uses uroce at present.\n"
				  : "Watching...\n",
		      page);
	fclose(page);
	return text;
}

static int
count_lines(const char *text)
{
	int count = 0;

	for (; text && (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

static void
draw_title(const struct top *top, int lines)
{
	char title[128];

	snprintf(title, sizeof(title), "uroce top, every %g s.  q quits%s", top->interval_ms / 1e3,
		 lines >= LINES ? "; arrows scroll" : "");
	mvaddnstr(0, 0, title, COLS);
	mvchgat(0, 0, -1, A_REVERSE, 0, NULL);
}

/* Half a number would read as another one. */
static int
whole_words_that_fit(const char *line)
{
	const char *space = strlen(line) > (size_t)COLS ? memrchr(line, ' ', COLS + 1) : NULL;

	return space && space > line + strspn(line, " ") ? (int)(space - line) : COLS;
}

static void
draw(struct top *top)
{
	char *text = render(top), *rest = text;
	const int lines = count_lines(text), room = LINES - 1;

	if (top->first_line > lines - room)
		top->first_line = lines - room;
	if (top->first_line < 0)
		top->first_line = 0;
	erase();
	draw_title(top, lines);
	for (int i = 0; rest && i < lines && i < top->first_line + room; i++) {
		const char *line = strsep(&rest, "\n");

		attrset(strncmp(line, "  !", 3) ? A_NORMAL : A_BOLD);
		if (i >= top->first_line)
			mvaddnstr(1 + i - top->first_line, 0, line, whole_words_that_fit(line));
	}
	refresh();
	free(text);
}

static void
take_keys(struct top *top)
{
	for (int key; (key = getch()) != ERR;) {
		if (key == 'q' || key == 'Q')
			stop_is_asked = true;
		else if (key == KEY_DOWN || key == KEY_NPAGE)
			top->first_line += key == KEY_DOWN ? 1 : LINES - 1;
		else if (key == KEY_UP || key == KEY_PPAGE)
			top->first_line -= key == KEY_UP ? 1 : LINES - 1;
	}
}

static int64_t
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A resize interrupts the wait, and getch() then takes note of it. */
static void
show_for_an_interval(struct top *top)
{
	const int64_t end_ms = now_ms() + top->interval_ms;
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };

	for (int64_t rest_ms; (rest_ms = end_ms - now_ms()) > 0;) {
		take_keys(top);
		if (stop_is_asked)
			return;
		draw(top);
		if (poll(&keyboard, 1, (int)rest_ms) > 0 && keyboard.revents & ~POLLIN)
			stop_is_asked = true;
	}
}

static json_t *
take_first_sample(const pid_t *pids)
{
	struct processes processes = attach(pids);

	require_attached(&processes, pids);

	json_t *sample = sample_take(&processes);

	detach(&processes);
	return sample;
}

/* Returns false if all the processes that were named have gone. */
static bool
follow(struct top *top, json_t *sample)
{
	bool has_any = true;

	for (show_for_an_interval(top); !stop_is_asked; show_for_an_interval(top)) {
		json_t *earlier = sample;

		sample = sample_attach_and_take(top->pids);
		json_decref(top->report);
		top->report = report_make(earlier, sample, top->most_qps);
		json_decref(earlier);
		has_any = !*top->pids || !sample_is_empty(sample);
		if (!has_any)
			break;
	}
	json_decref(sample);
	json_decref(top->report);
	return has_any;
}

int
top_main(int argc, char **argv)
{
	struct top top = { .interval_ms = 1000, .most_qps = QPS_IN_A_TABLE };

	parse_options(&top, argc, argv);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		errx(STATUS_OUR_FAILURE,
		     "top needs a terminal; for a file or a pipe, use `uroce stat`");

	json_t *sample = take_first_sample(top.pids);

	stop_on_signals();
	if (!newterm(NULL, stdout, stdin))
		errx(STATUS_OUR_FAILURE, "TERM names no known terminal; try TERM=xterm");
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);

	const bool has_any = follow(&top, sample);

	endwin();
	if (!has_any)
		puts("The process has ended, or closed its last device.");
	free(top.pids);
	return 0;
}
