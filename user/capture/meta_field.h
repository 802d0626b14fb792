/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a struct into JSON and back, by a table of its fields that ends with an empty row. */
#ifndef DPERF_CAPTURE_META_FIELD_H
#define DPERF_CAPTURE_META_FIELD_H

#include <json.h>

#include "system/base.h"

enum field_kind {
	FIELD_BOOL,
	FIELD_NUMBER,	/* u32 or u64 */
	FIELD_OPTIONAL,	/* s64; -1 is null */
	FIELD_REAL,	/* NAN is null */
	FIELD_ENUM,	/* a value without a name is null */
	FIELD_DISKS,	/* a disk_mask, as a list of indexes; format 1 has a number's bits */
	FIELD_CHARS,	/* an array of char; empty is null */
	FIELD_STRING,	/* an allocated one */
	FIELD_STRUCT,
	FIELD_ARRAY,	/* an ARRAY() of structs */
	FIELD_INLINE,	/* an array of structs within the struct */
};

struct field {
	const char *key;
	enum field_kind kind;
	size_t offset, size;		/* in an array, the size is an element's */
	u64 least, most;		/* a value, an index into names, or a number of elements */
	bool zero_is_null;
	const char *const *names;
	const struct field *fields;
	size_t count_offset;		/* FIELD_INLINE: of an unsigned int, or FIELD_NO_COUNT */
};

/* The array ends with its last element that is not all zeroes. */
#define FIELD_NO_COUNT SIZE_MAX

typedef struct json_object *(*text_encoder)(const char *text);

/* NULL if memory ran out. */
struct json_object *fields_encode(const struct field *fields, const void *from, text_encoder text);
/* A key that is missing counts as null, and one that is unknown is ignored. */
int fields_decode(const struct field *fields, void *to, struct json_object *object);
void fields_free(const struct field *fields, void *in);

#endif /* DPERF_CAPTURE_META_FIELD_H */
