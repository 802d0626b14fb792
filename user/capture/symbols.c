// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "capture/file.h"
#include "capture/symbols.h"
#include "system/error.h"

static int name_add(struct symbols *symbols, const char *name)
{
	char *copy = strdup(name);

	if (!copy || !array_reserve(&symbols->names, symbols->names.count + 1)) {
		free(copy);
		return error_nomem();
	}
	symbols->names.at[symbols->names.count] = copy;
	return symbols->names.count++;
}

int symbols_fetch_traced(struct symbols *symbols)
{
	char name[SYMBOL_MAX];
	int ret = symbols->names.count ? 0 : name_add(symbols, "");

	while (ret >= 0) {
		ret = module_name_function(symbols->module, symbols->names.count, name);
		if (ret <= 0)
			break;
		ret = name_add(symbols, name);
	}
	return ret;
}

static int id_of(struct symbols *symbols, u64 address)
{
	char name[SYMBOL_MAX];
	int err = (symbols->names.count ? 0 : name_add(symbols, "")) ?:
		  module_name_address(symbols->module, address, name);

	if (err)
		return err;
	array_for_each(known, &symbols->names) {
		if (!strcmp(*known, name))
			return known - symbols->names.at;
	}
	return symbols->names.count < DPERF_MAX_FUNCTIONS ? name_add(symbols, name) : 0;
}

static int address_compare(const void *left, const void *right)
{
	const struct known_address *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

int symbols_find(struct symbols *symbols, u64 address, struct known_address **out)
{
	struct known_address wanted = { .address = address }, *added;
	struct known_address **found = tfind(&wanted, &symbols->addresses, address_compare);
	int id = found ? 0 : id_of(symbols, address);

	if (found)
		*out = *found;
	if (found || id < 0)
		return id;
	added = calloc(1, sizeof(*added));
	if (added)
		*added = (struct known_address) { .address = address, .id = id };
	if (!added || !tsearch(added, &symbols->addresses, address_compare)) {
		free(added);
		return error_nomem();
	}
	*out = added;
	return 0;
}

int symbols_save(struct symbols *symbols, int fd)
{
	int err = 0;

	for (; !err && symbols->saved < symbols->names.count; symbols->saved++) {
		const char *name = symbols->names.at[symbols->saved];

		err = file_write_chunk(fd, CHUNK_FUNCTION, symbols->saved, name, strlen(name));
	}
	return err;
}

void symbols_free(struct symbols *symbols)
{
	array_for_each(name, &symbols->names)
		free(*name);
	array_free(&symbols->names);
	tdestroy(symbols->addresses, free);
}
