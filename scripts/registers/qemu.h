/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of QEMU's plugin interface, version 4, that plugin.c uses. Debian ships no header for
 * it. A QEMU that no longer serves this version refuses the plugin.
 */
#ifndef DPERF_REGISTERS_QEMU_H
#define DPERF_REGISTERS_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLUGIN_INTERFACE	4

enum cpu_use { USES_NO_REGISTERS, READS_REGISTERS };
enum { LOADS_AND_STORES = 3 };

struct qemu_block;
struct qemu_insn;
struct qemu_hwaddr;
struct qemu_register;

/* The start of glib's GArray, and of its GByteArray. */
struct glib_array {
	char *data;
	unsigned int len;
};

struct qemu_info {
	const char *target;
	int oldest_interface, interface;
	bool is_system;
	int cpus, max_cpus;
};

/* Later versions have more members. */
struct qemu_register_name {
	struct qemu_register *handle;
	const char *name;
};

extern int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*fn)(uint64_t id, struct qemu_block *block));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn,
					    void (*fn)(unsigned int cpu, void *data),
					    enum cpu_use use, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn,
				      void (*fn)(unsigned int cpu, uint32_t access, uint64_t vaddr,
						 void *data),
				      enum cpu_use use, int accesses, void *data);

uint64_t qemu_plugin_tb_vaddr(const struct qemu_block *block);
size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
size_t qemu_plugin_insn_data(const struct qemu_insn *insn, void *to, size_t size);

bool qemu_plugin_mem_is_store(uint32_t access);
struct qemu_hwaddr *qemu_plugin_get_hwaddr(uint32_t access, uint64_t vaddr);
bool qemu_plugin_hwaddr_is_io(const struct qemu_hwaddr *hwaddr);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_hwaddr *hwaddr);

struct glib_array *qemu_plugin_get_registers(void);
int qemu_plugin_read_register(struct qemu_register *handle, struct glib_array *append_to);

struct glib_array *g_byte_array_new(void);
unsigned int g_array_get_element_size(struct glib_array *array);
void g_array_unref(struct glib_array *array);

#endif /* DPERF_REGISTERS_QEMU_H */
