// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "capture/meta_field.h"
#include "system/array.h"
#include "system/disk_mask.h"
#include "system/error.h"

/* Any ARRAY(), which is copied in and out so that no pointer is read as another type. */
struct any_array {
	char *at;
	size_t count, room;
};

static size_t bytes_used(const char *at, size_t size)
{
	while (size && !at[size - 1])
		size--;
	return size;
}

static struct any_array elements_of(const struct field *field, const char *base)
{
	struct any_array array = { (char *)base + field->offset, field->most, 0 };

	if (field->kind == FIELD_ARRAY)
		memcpy(&array, base + field->offset, sizeof(array));
	else if (field->count_offset != FIELD_NO_COUNT)
		array.count = *(const unsigned int *)(base + field->count_offset);
	else
		array.count = (bytes_used(array.at, array.count * field->size) + field->size - 1) /
			      field->size;
	return array;
}

static struct json_object *disks_encode(const struct disk_mask *disks)
{
	struct json_object *list = json_object_new_array();

	disk_mask_for_each(disk, disks) {
		struct json_object *index = list ? json_object_new_int(disk) : NULL;

		if (!index || json_object_array_add(list, index)) {
			json_object_put(index);
			json_object_put(list);
			return NULL;
		}
	}
	return list;
}

static struct json_object *array_encode(const struct field *field, const char *base,
					text_encoder text)
{
	struct any_array array = elements_of(field, base);
	struct json_object *list = json_object_new_array();

	for (size_t i = 0; list && i < array.count; i++) {
		struct json_object *item = fields_encode(field->fields, array.at + i * field->size,
							 text);

		if (!item || json_object_array_add(list, item)) {
			json_object_put(item);
			json_object_put(list);
			return NULL;
		}
	}
	return list;
}

static u64 number_load(const struct field *field, const void *at)
{
	return field->size == sizeof(u32) ? *(const u32 *)at : *(const u64 *)at;
}

static bool field_is_null(const struct field *field, const void *at)
{
	switch (field->kind) {
	case FIELD_NUMBER:
		return field->zero_is_null && !number_load(field, at);
	case FIELD_OPTIONAL:
		return *(const s64 *)at < 0;
	case FIELD_REAL:
		return !isfinite(*(const double *)at);
	case FIELD_ENUM:
		return !field->names[*(const unsigned int *)at];
	case FIELD_CHARS:
		return !*(const char *)at;
	case FIELD_STRING:
		return !*(char *const *)at;
	default:
		return false;
	}
}

static struct json_object *field_encode(const struct field *field, const char *base,
					text_encoder text)
{
	const void *at = base + field->offset;

	switch (field->kind) {
	case FIELD_BOOL:
		return json_object_new_boolean(*(const bool *)at);
	case FIELD_NUMBER:
	case FIELD_OPTIONAL:
		return json_object_new_uint64(number_load(field, at));
	case FIELD_REAL:
		return json_object_new_double(*(const double *)at);
	case FIELD_ENUM:
		return json_object_new_string(field->names[*(const unsigned int *)at]);
	case FIELD_DISKS:
		return disks_encode(at);
	case FIELD_CHARS:
		return text(at);
	case FIELD_STRING:
		return text(*(char *const *)at);
	case FIELD_STRUCT:
		return fields_encode(field->fields, at, text);
	default:
		return array_encode(field, base, text);
	}
}

struct json_object *fields_encode(const struct field *fields, const void *from, text_encoder text)
{
	struct json_object *object = json_object_new_object();

	for (const struct field *field = fields; object && field->key; field++) {
		bool is_null = field_is_null(field, (const char *)from + field->offset);
		struct json_object *value = is_null ? NULL : field_encode(field, from, text);

		if ((!value && !is_null) || json_object_object_add(object, field->key, value)) {
			json_object_put(value);
			json_object_put(object);
			return NULL;
		}
	}
	return object;
}

static int out_of_range(void)
{
	return error_set(-EBADMSG, "out of range");
}

static int number_decode(const struct field *field, void *at, struct json_object *value)
{
	u64 number = json_object_get_uint64(value);

	if (json_object_get_int64(value) < 0 || number < field->least || number > field->most)
		return out_of_range();
	if (field->size == sizeof(u64))
		*(u64 *)at = field->kind == FIELD_OPTIONAL && !value ? (u64)-1 : number;
	else if (number <= UINT32_MAX)
		*(u32 *)at = number;
	else
		return out_of_range();
	return 0;
}

static int disks_decode(struct disk_mask *disks, struct json_object *value)
{
	if (!json_object_is_type(value, json_type_array)) {
		disks->bits[0] = json_object_get_uint64(value);
		return !value || (json_object_is_type(value, json_type_int) &&
				  json_object_get_int64(value) >= 0) ? 0 : out_of_range();
	}
	for (size_t i = 0; i < json_object_array_length(value); i++) {
		struct json_object *item = json_object_array_get_idx(value, i);
		u64 index = json_object_get_int64(item);

		if (!json_object_is_type(item, json_type_int) || index >= NO_DISK)
			return out_of_range();
		disk_mask_set(disks, index);
	}
	return 0;
}

static int enum_decode(const struct field *field, unsigned int *at, const char *name)
{
	for (*at = 0; *at <= field->most; ++*at)
		if (name && field->names[*at] ? !strcmp(field->names[*at], name) :
						name == field->names[*at])
			return 0;
	*at = 0;
	return error_set(-EBADMSG, "not a name that this version knows");
}

static int array_decode(const struct field *field, char *base, struct json_object *value)
{
	size_t count = value ? json_object_array_length(value) : 0;
	char *at = base + field->offset;

	if (count > field->most)
		return error_set(-EBADMSG, "too many");
	if (field->kind == FIELD_ARRAY && count) {
		struct any_array array = { calloc(count, field->size), count, count };

		if (!array.at)
			return error_nomem();
		memcpy(at, &array, sizeof(array));
		at = array.at;
	} else if (field->kind == FIELD_INLINE && field->count_offset != FIELD_NO_COUNT) {
		*(unsigned int *)(base + field->count_offset) = count;
	}
	for (size_t i = 0; i < count; i++) {
		int err = fields_decode(field->fields, at + i * field->size,
					json_object_array_get_idx(value, i));

		if (err)
			return err;
	}
	return 0;
}

static int field_decode(const struct field *field, char *base, struct json_object *value)
{
	static const enum json_type types[] = {
		[FIELD_BOOL] = json_type_boolean,	[FIELD_NUMBER] = json_type_int,
		[FIELD_OPTIONAL] = json_type_int,	[FIELD_REAL] = json_type_double,
		[FIELD_ENUM] = json_type_string,	[FIELD_CHARS] = json_type_string,
		[FIELD_STRING] = json_type_string,	[FIELD_STRUCT] = json_type_object,
		[FIELD_ARRAY] = json_type_array,	[FIELD_INLINE] = json_type_array,
	};
	void *at = base + field->offset;

	if (field->kind == FIELD_DISKS)
		return disks_decode(at, value);
	if (value && !json_object_is_type(value, types[field->kind]))
		return error_set(-EBADMSG, "of the wrong type");

	switch (field->kind) {
	case FIELD_BOOL:
		*(bool *)at = json_object_get_boolean(value);
		return 0;
	case FIELD_NUMBER:
	case FIELD_OPTIONAL:
		return number_decode(field, at, value);
	case FIELD_REAL:
		*(double *)at = value ? json_object_get_double(value) : NAN;
		return !value || fabs(*(double *)at) <= field->most ? 0 : out_of_range();
	case FIELD_ENUM:
		return enum_decode(field, at, json_object_get_string(value));
	case FIELD_CHARS:
		if ((size_t)json_object_get_string_len(value) >= field->size)
			return error_set(-EBADMSG, "too long");
		memccpy(at, json_object_get_string(value) ?: "", 0, field->size);
		return 0;
	case FIELD_STRING:
		*(char **)at = value ? strdup(json_object_get_string(value)) : NULL;
		if (!value && field->least)
			return error_set(-EBADMSG, "missing");
		return !value || *(char **)at ? 0 : error_nomem();
	case FIELD_STRUCT:
		return fields_decode(field->fields, at, value);
	default:
		return array_decode(field, base, value);
	}
}

int fields_decode(const struct field *fields, void *to, struct json_object *object)
{
	if (!json_object_is_type(object, json_type_object))
		return error_set(-EBADMSG, "not a JSON object");
	for (const struct field *field = fields; field->key; field++) {
		int err = field_decode(field, to, json_object_object_get(object, field->key));

		if (err)
			return error_prefix(err, "%s", field->key);
	}
	return 0;
}

void fields_free(const struct field *fields, void *in)
{
	for (const struct field *field = fields; field->key; field++) {
		char *at = (char *)in + field->offset;

		if (field->kind == FIELD_STRING) {
			free(*(char **)at);
			*(char **)at = NULL;
		} else if (field->kind == FIELD_STRUCT) {
			fields_free(field->fields, at);
		} else if (field->kind == FIELD_ARRAY) {
			struct any_array array = elements_of(field, in);

			for (size_t i = 0; i < array.count; i++)
				fields_free(field->fields, array.at + i * field->size);
			free(array.at);
			memset(at, 0, sizeof(array));
		}
	}
}
