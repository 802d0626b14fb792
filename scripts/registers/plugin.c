// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that counts each access of the guest's kernel to a device's register, by memory or
 * by port. Its one argument is table=FILE. It adds no instruction to the guest.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "qemu.h"
#include "table.h"

#define MAX_CPUS		1024
#define SLOTS			(2 * TABLE_MAX_SITES)
#define RECENT_BRANCHES		16
/* No accessor such as ioread32() is longer, and a jump that goes further leaves its function. */
#define ACCESSOR_BYTES		1024

/* Where QEMU's virt board maps the ports of PCI devices. */
#define ARM64_PORTS		0x3eff0000
#define PORT_COUNT		0x10000

#define X86_MAX_INSN_BYTES	15

/* What a callback is told about an instruction. It is kept for as long as QEMU runs. */
struct insn {
	uint64_t pc;
	uint64_t target;	/* of a branch; or the port, unless that is in dx */
	bool writes, port_in_dx;
};

static struct cpu {
	const struct insn *branches[RECENT_BRANCHES];
	unsigned int nr_branches;
	uint64_t string_port, string_vaddr;	/* of the ins or outs that is running */
	struct qemu_register_name dx;
	struct glib_array *value;
} cpus[MAX_CPUS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* of the table and its index */
static struct table *table;
static struct site *slots[SLOTS];
static bool is_arm64;

int qemu_plugin_version = PLUGIN_INTERFACE;

/*
 * The stack cannot tell who called an accessor: a tail call leaves no trace there, and a return
 * probe replaces the address. The latest branch to just before @pc can.
 */
static uint64_t caller_of(const struct cpu *cpu, uint64_t pc)
{
	for (unsigned int age = 1; age <= RECENT_BRANCHES; age++) {
		const struct insn *branch = cpu->branches[(cpu->nr_branches - age) % RECENT_BRANCHES];

		if (branch && pc - branch->target < ACCESSOR_BYTES)
			return branch->pc;
	}
	return 0;
}

static struct site *site_find(uint64_t address, uint64_t pc, uint64_t caller)
{
	size_t slot = ((address * 31 + pc) * 31 + caller) * 0x9e3779b97f4a7c15 >> 32;
	struct site *site;

	for (; (site = slots[slot % SLOTS]); slot++)
		if (site->address == address && site->pc == pc && site->caller == caller)
			return site;
	if (table->count == TABLE_MAX_SITES)
		return NULL;
	site = slots[slot % SLOTS] = &table->sites[table->count];
	*site = (struct site) { address, pc, caller };
	__atomic_store_n(&table->count, table->count + 1, __ATOMIC_RELEASE);
	return site;
}

static void count(const struct cpu *cpu, uint64_t address, uint64_t pc, bool writes)
{
	struct site *site;

	pthread_mutex_lock(&lock);
	site = site_find(address, pc, caller_of(cpu, pc));
	if (!site)
		table->overflowed = 1;
	else if (writes)
		site->writes++;
	else
		site->reads++;
	pthread_mutex_unlock(&lock);
}

static void on_branch(unsigned int index, void *insn)
{
	struct cpu *cpu = &cpus[index];

	cpu->branches[cpu->nr_branches++ % RECENT_BRANCHES] = insn;
}

static void on_memory(unsigned int index, uint32_t access, uint64_t vaddr, void *pc)
{
	const struct qemu_hwaddr *hwaddr = qemu_plugin_get_hwaddr(access, vaddr);
	uint64_t address;

	if (!hwaddr || !qemu_plugin_hwaddr_is_io(hwaddr))
		return;
	address = qemu_plugin_hwaddr_phys_addr(hwaddr);
	if (is_arm64 && address - ARM64_PORTS < PORT_COUNT)
		address = SITE_PORT | (address - ARM64_PORTS);
	count(&cpus[index], address, (uintptr_t)pc, qemu_plugin_mem_is_store(access));
}

static struct qemu_register_name register_find(const char *name)
{
	struct glib_array *all = qemu_plugin_get_registers();

	for (size_t i = 0; i < all->len; i++) {
		struct qemu_register_name found;

		memcpy(&found, all->data + i * g_array_get_element_size(all), sizeof(found));
		if (!strcmp(found.name, name)) {
			g_array_unref(all);
			return found;
		}
	}
	fprintf(stderr, "the CPU has no register %s\n", name);
	abort();
}

static uint64_t port_of(struct cpu *cpu, const struct insn *insn)
{
	uint16_t port;

	if (!insn->port_in_dx)
		return SITE_PORT | insn->target;
	if (!cpu->value) {
		cpu->dx = register_find("rdx");
		cpu->value = g_byte_array_new();
	}
	cpu->value->len = 0;
	qemu_plugin_read_register(cpu->dx.handle, cpu->value);
	memcpy(&port, cpu->value->data, sizeof(port));
	return SITE_PORT | port;
}

static void on_port(unsigned int index, void *data)
{
	const struct insn *insn = data;

	count(&cpus[index], port_of(&cpus[index], insn), insn->pc, insn->writes);
}

static void on_string_start(unsigned int index, void *insn)
{
	cpus[index].string_port = port_of(&cpus[index], insn);
	cpus[index].string_vaddr = 0;
}

/* Each word that ins or outs moves is one access. QEMU's ins stores twice, to meet faults first. */
static void on_string_word(unsigned int index, uint32_t access, uint64_t vaddr, void *data)
{
	const struct insn *insn = data;
	struct cpu *cpu = &cpus[index];

	if (vaddr != cpu->string_vaddr)
		count(cpu, cpu->string_port, insn->pc, insn->writes);
	cpu->string_vaddr = vaddr;
}

static struct insn *insn_keep(struct insn insn)
{
	struct insn *kept = malloc(sizeof(*kept));

	if (!kept)
		abort();
	*kept = insn;
	return kept;
}

static void watch_branch(struct qemu_insn *at, uint64_t pc, int64_t distance, bool is_call)
{
	if (is_call || llabs(distance) > ACCESSOR_BYTES)
		qemu_plugin_register_vcpu_insn_exec_cb(at, on_branch, USES_NO_REGISTERS,
				insn_keep((struct insn) { .pc = pc, .target = pc + distance }));
}

static void watch_memory(struct qemu_insn *at, uint64_t pc)
{
	qemu_plugin_register_vcpu_mem_cb(at, on_memory, USES_NO_REGISTERS, LOADS_AND_STORES,
					 (void *)(uintptr_t)pc);
}

static bool is_x86_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3
	};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static void watch_x86(struct qemu_insn *at, uint64_t pc)
{
	uint8_t bytes[X86_MAX_INSN_BYTES + 1 + sizeof(int32_t)] = {}, *opcode = bytes;
	int length = qemu_plugin_insn_data(at, bytes, X86_MAX_INSN_BYTES);
	struct insn port = { .pc = pc, .port_in_dx = true }, *string;
	int32_t distance;

	while (is_x86_prefix(*opcode))
		opcode++;
	port.writes = *opcode & 2;
	switch (*opcode) {
	case 0x6c ... 0x6f:	/* ins, outs */
		string = insn_keep(port);
		qemu_plugin_register_vcpu_insn_exec_cb(at, on_string_start, READS_REGISTERS, string);
		qemu_plugin_register_vcpu_mem_cb(at, on_string_word, USES_NO_REGISTERS,
						 LOADS_AND_STORES, string);
		break;
	case 0xe4 ... 0xe7:	/* in and out, with the port in the instruction */
		port.port_in_dx = false;
		port.target = opcode[1];
		__attribute__((__fallthrough__));
	case 0xec ... 0xef:	/* in, out */
		qemu_plugin_register_vcpu_insn_exec_cb(at, on_port, READS_REGISTERS, insn_keep(port));
		break;
	case 0xe8:		/* call */
	case 0xe9:		/* jmp */
		memcpy(&distance, opcode + 1, sizeof(distance));
		watch_branch(at, pc, (int64_t)length + distance, *opcode == 0xe8);
		break;
	case 0x50 ... 0x5f:	/* push, pop and ret are many, and only touch the stack */
	case 0xc3:
		break;
	default:
		watch_memory(at, pc);
	}
}

static void watch_arm64(struct qemu_insn *at, uint64_t pc)
{
	uint32_t word = 0;

	qemu_plugin_insn_data(at, &word, sizeof(word));
	/* b and bl end in a signed number of words, in 26 bits. The top bit tells them apart. */
	if ((word & 0x7c000000) == 0x14000000)
		watch_branch(at, pc, (int32_t)(word << 6) >> 4, word >> 31);
	else
		watch_memory(at, pc);
}

static void on_translation(uint64_t id, struct qemu_block *block)
{
	/* The kernel has the upper half of the address space. */
	if (!(qemu_plugin_tb_vaddr(block) >> 63))
		return;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_insn *at = qemu_plugin_tb_get_insn(block, i);

		(is_arm64 ? watch_arm64 : watch_x86)(at, qemu_plugin_insn_vaddr(at));
	}
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	static const char key[] = "table=";
	int fd;

	if (argc != 1 || strncmp(argv[0], key, strlen(key)) || info->max_cpus > MAX_CPUS) {
		fprintf(stderr, "this plugin takes table=FILE, and up to %d CPUs\n", MAX_CPUS);
		return -1;
	}
	fd = open(argv[0] + strlen(key), O_RDWR | O_CLOEXEC);
	table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (fd < 0 || table == MAP_FAILED) {
		fprintf(stderr, "cannot map %s\n", argv[0]);
		return -1;
	}
	close(fd);
	is_arm64 = !strcmp(info->target, "aarch64");
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
