/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Building JSON documents. Each json_put_*() adds to an object or, with a NULL
 * key, to an array. Running out of memory is remembered, and fails json_print().
 */
#ifndef DPERF_REPORT_JSON_H
#define DPERF_REPORT_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "analysis/result.h"

#define JSON_SCHEMA 1

/* Of any bytes. NULL if memory ran out. */
struct json_object *json_string_new(const char *text);
/* Takes @value over, and returns it. A NULL one stands for a failure to make it. */
struct json_object *json_put(struct json_object *to, const char *key, struct json_object *value);
struct json_object *json_put_object(struct json_object *to, const char *key);
struct json_object *json_put_array(struct json_object *to, const char *key);
void json_put_null(struct json_object *to, const char *key);
void json_put_bool(struct json_object *to, const char *key, bool value);
void json_put_count(struct json_object *to, const char *key, u64 value);
/* A NULL text is null, and so is NAN. */
void json_put_text(struct json_object *to, const char *key, const char *text);
void json_put_number(struct json_object *to, const char *key, double value);

/* A STAT; null if its count is 0. */
void json_put_summary(struct json_object *to, const char *key, const struct summary *summary);
/* These two put their keys straight into @to. */
void json_put_breakdown(struct json_object *to, const struct breakdown *breakdown);
void json_put_series(struct json_object *to, const struct sweep_point *series);
void json_put_repeats(struct json_object *to, const struct result *result);
void json_put_handlers(struct json_object *to, const struct result *result);
void json_put_fits(struct json_object *to, const struct result *result);
void json_put_environment(struct json_object *to, const struct environment *environment);

/* Starts with the keys that every command has. @notes holds the warnings, or is NULL. */
struct json_object *json_document(const char *command, const char *label,
				  const struct outcome *notes);
struct json_object *result_to_json(const struct result *result);

/* Both free @document. The second prints it on one line. */
int json_print(FILE *out, struct json_object *document);
int json_print_line(FILE *out, struct json_object *document);

#endif /* DPERF_REPORT_JSON_H */
