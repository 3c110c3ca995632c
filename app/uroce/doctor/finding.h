/* SPDX-License-Identifier: BSD-3-Clause */
/* How the doctor speaks. */
#ifndef UROCE_APP_DOCTOR_FINDING_H
#define UROCE_APP_DOCTOR_FINDING_H

enum verdict {
	OK,
	NOTE, /* it works, but could be better; or the doctor cannot tell */
	FAIL,
	VERDICTS,
};

/* Names what the next findings are about. */
void set_topic(const char *name);

/* Prints a finding. */
__attribute__((format(printf, 2, 3))) void find(enum verdict verdict, const char *format, ...);
/* Prints what to do about it. Every NOTE and FAIL is followed by this. */
__attribute__((format(printf, 1, 2))) void advise(const char *format, ...);
/* Both for a FAIL, from uroce_last_error(). */
void find_last_error(void);

unsigned int count_findings(enum verdict verdict);

#endif
