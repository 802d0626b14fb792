// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names for addresses. User space asks only once it has read the events, and by then a driver may
 * have been unloaded and be gone from kallsyms. So its functions' names are copied as it goes.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "symbol.h"

#define MAX_DEPARTED 16384

struct departed_function {
	struct list_head link;
	unsigned long start, bytes;
	char *name;
};

static DEFINE_MUTEX(lock);
static LIST_HEAD(departed);	/* the latest first */
static unsigned int nr_departed;

static void departed_trim(unsigned int most)
{
	for (; nr_departed > most; nr_departed--) {
		struct departed_function *oldest = list_last_entry(&departed, typeof(*oldest), link);

		list_del(&oldest->link);
		kfree(oldest->name);
		kfree(oldest);
	}
}

#ifdef CONFIG_KALLSYMS
static void departed_add(const struct module *mod)
{
	const struct mod_kallsyms *symbols = &mod->core_kallsyms;

	for (unsigned int i = 0; i < symbols->num_symtab; i++) {
		const Elf_Sym *symbol = &symbols->symtab[i];
		struct departed_function *function;

		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC)
			continue;
		function = kmalloc(sizeof(*function), GFP_KERNEL);
		if (!function)
			return;
		function->start = symbol->st_value;
		function->bytes = symbol->st_size;
		function->name = kasprintf(GFP_KERNEL, "%s [%s]", symbols->strtab + symbol->st_name,
					   mod->name);
		list_add(&function->link, &departed);
		nr_departed++;
	}
}
#else
static void departed_add(const struct module *mod)
{
}
#endif

static int on_module(struct notifier_block *block, unsigned long action, void *mod)
{
	if (action != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&lock);
	departed_add(mod);
	departed_trim(MAX_DEPARTED);
	mutex_unlock(&lock);
	return NOTIFY_OK;
}

static struct notifier_block follower = { .notifier_call = on_module };

int dperf_symbols_keep(void)
{
	return register_module_notifier(&follower);
}

/* It does no harm without dperf_symbols_keep(). */
void dperf_symbols_free(void)
{
	unregister_module_notifier(&follower);
	mutex_lock(&lock);
	departed_trim(0);
	mutex_unlock(&lock);
}

void dperf_symbol_name(char name[KSYM_SYMBOL_LEN], unsigned long address)
{
	const struct departed_function *function;

	sprint_symbol_no_offset(name, address);
	/* What has no name is printed as its address. */
	if (!str_has_prefix(name, "0x"))
		return;
	*name = '\0';
	mutex_lock(&lock);
	list_for_each_entry(function, &departed, link) {
		if (address - function->start < function->bytes && function->name) {
			strscpy(name, function->name, KSYM_SYMBOL_LEN);
			break;
		}
	}
	mutex_unlock(&lock);
}
