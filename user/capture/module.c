// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "capture/cpu_kinds.h"
#include "capture/format.h"
#include "capture/genl.h"
#include "capture/module.h"
#include "capture/ring_size.h"
#include "capture/specimen.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

#define DEVICE			"/dev/" DPERF_NAME

#define __autoreply __cleanup(genl_reply_free)

struct module {
	int fd;
	pthread_mutex_t lock;	/* of the socket */
	struct genl genl;
	size_t page_bytes;
	bool full;
	u32 hooks;		/* that are known to fire */
	ARRAY(struct ring) rings;
};

static int query(struct genl *genl, struct module_info *info)
{
	struct genl_reply reply __autoreply = {};
	u64 before = clock_now();
	int err = genl_ask(genl, genl_request(genl, DPERF_CMD_INFO), &reply);
	u64 time = genl_reply_get(&reply, DPERF_A_TIME);

	*info = (struct module_info) {
		.abi = genl_reply_get(&reply, DPERF_A_ABI),
		.owner = genl_reply_get(&reply, DPERF_A_OWNER),
		.lacks = genl_reply_get(&reply, DPERF_A_HOOKS),
		.same_clock = time >= before && time <= clock_now(),
	};
	if (reply.attrs[DPERF_A_VERSION])
		nla_strlcpy(info->version, reply.attrs[DPERF_A_VERSION], sizeof(info->version));
	return err;
}

int module_query(struct module_info *info)
{
	struct genl genl __cleanup(genl_close) = {};

	return genl_open(&genl) ?: query(&genl, info);
}

static bool ftrace_is_off(void)
{
	char text[8];

	return sysfs_text(text, sizeof(text), "/proc/sys/kernel/ftrace_enabled") && *text == '0';
}

struct nl_msg *module_request(const struct module *module, enum dperf_cmd cmd)
{
	struct nl_msg *request = genl_request(&module->genl, cmd);

	if (request)
		nla_put_u32(request, DPERF_A_FD, module->fd);
	return request;
}

int module_ask(struct module *module, struct nl_msg *request, struct genl_reply *reply)
{
	int err;

	pthread_mutex_lock(&module->lock);
	err = genl_ask(&module->genl, request, reply);
	pthread_mutex_unlock(&module->lock);
	return err;
}

static int explain_busy(struct module *module)
{
	struct module_info info;

	if (query(&module->genl, &info) || !info.owner)
		return error_set(-EBUSY, "another capture is running; one at a time");
	return error_set(-EBUSY, "another capture is running, in process %u; one at a time",
			 info.owner);
}

#define NO_SPLIT	"dperf cannot see the driver's submit routine, so driver CPU and the disk's time are n/a. "
#define LOST_SUBMIT	"dperf has lost sight of the driver's submit routine, so driver CPU is too low and the disk's time is unattributed. "
#define NO_TROUBLE	"Time-outs, resets, throttling and polling go unseen. "
#define LIVE_PATCH	"A live patch has taken its hook; start again"
#define NO_KPROBES	"This kernel was built without CONFIG_KPROBES"
#define FTRACE_OFF	"ftrace is off; run 'sysctl kernel.ftrace_enabled=1'"
#define KPROBES_OFF	"kprobes were registered but did not fire; see that /sys/kernel/debug/kprobes/enabled and kernel.ftrace_enabled are 1"

enum submit_hook { SUBMIT_FINE, SUBMIT_NEVER_HOOKED, SUBMIT_LOST };

#define WITHOUT_KPROBES(cause)						\
	((const char *const[]) {					\
		[SUBMIT_FINE] = NO_TROUBLE cause,			\
		[SUBMIT_NEVER_HOOKED] = NO_SPLIT NO_TROUBLE cause,	\
		[SUBMIT_LOST] = LOST_SUBMIT NO_TROUBLE cause,		\
	})

const char *module_dead_probes(const struct module *module)
{
	enum submit_hook submit = SUBMIT_FINE;

	if (module->full && !(module->hooks & DPERF_HOOK_SUBMIT))
		submit = module->hooks & DPERF_LACKS_SPLIT ? SUBMIT_NEVER_HOOKED : SUBMIT_LOST;
	if (module->hooks & DPERF_HOOK_KPROBES)
		return submit == SUBMIT_FINE ? NULL : LOST_SUBMIT LIVE_PATCH;
	if (module->hooks & DPERF_LACKS_KPROBES)
		return WITHOUT_KPROBES(NO_KPROBES)[submit];
	return ftrace_is_off() ? WITHOUT_KPROBES(FTRACE_OFF)[submit] :
				 WITHOUT_KPROBES(KPROBES_OFF)[submit];
}

/* libata names each command's protocol, and NVMe and virtio have no PIO. */
static bool needs_transfer_probes(const struct disk_set *disks)
{
	for (const struct disk *disk = disks->at; disk < disks->at + disks->count; disk++) {
		if (*disk->controller && !*disk->transfer_mode &&
		    !text_matches(disk->controller, (const char *[]) { "nvme", "virtio*", NULL }))
			return true;
	}
	return false;
}

static void put_file_systems(struct nl_msg *request, const struct setup *setup)
{
	struct dperf_file_system list[DPERF_MAX_FILE_SYSTEMS];
	size_t count = 0;

	array_for_each(mount, &setup->mounts) {
		if (!major(mount->device))
			list[count++] = (struct dperf_file_system) { mount->device, mount->disk };
	}
	nla_put(request, DPERF_A_FILE_SYSTEMS, count * sizeof(*list), list);
}

u32 module_machine_flags(void)
{
	return ftrace_is_off() ? DPERF_F_NO_KPROBES : 0;
}

void module_put_disk(struct nl_msg *request, const struct disk *disk, int fd)
{
	struct nlattr *nest = nla_nest_start(request, DPERF_A_DISK | NLA_F_NESTED);

	nla_put_u32(request, DPERF_DISK_A_FD, fd);
	if (disk->head[0])
		nla_put_string(request, DPERF_DISK_A_HIDDEN, disk->name);
	nla_nest_end(request, nest);
}

static int ask_start(struct module *module, const struct setup *setup, const int *fds,
		     const struct specimens *specimens, struct genl_reply *reply)
{
	const struct environment *environment = &setup->environment;
	struct nl_msg *request = module_request(module, DPERF_CMD_START);
	u32 flags = (setup->detail == DETAIL_FULL ? DPERF_F_FULL : 0) |
		    module_machine_flags() |
		    (setup->functions ? DPERF_F_NO_WRAPPER : 0) |
		    (needs_transfer_probes(&environment->disks) ? DPERF_F_TRANSFERS : 0) |
		    (setup->functions == FUNCTIONS_TRACE ? DPERF_F_FUNCTIONS : 0) |
		    (setup->layers ? DPERF_F_LAYERS : 0) |
		    (setup->layers && !setup_has_workload(setup) ? DPERF_F_SYSCALLS : 0) |
		    (setup->calls ? DPERF_F_CALLS : 0) | (setup->traced_command ? DPERF_F_CHILDREN : 0);
	int err;

	if (!request)
		return error_nomem();
	nla_put_u32(request, DPERF_A_ABI, DPERF_ABI);
	nla_put_u32(request, DPERF_A_RING_BYTES, setup->probe.ring_bytes);
	nla_put_u32(request, DPERF_A_FLAGS, flags);
	put_file_systems(request, setup);
	nla_put(request, DPERF_A_FILES, specimens->count * sizeof(*specimens->fds), specimens->fds);
	for (unsigned int i = 0; i < environment->disks.count; i++)
		module_put_disk(request, &environment->disks.at[i], fds[i]);

	err = genl_ask(&module->genl, request, reply);
	return err == -EBUSY ? explain_busy(module) : err;
}

static int attach(struct module *module, struct setup *setup)
{
	const struct disk_set *disks = &setup->environment.disks;
	struct genl_reply reply __autoreply = {};
	struct specimens specimens __cleanup(specimens_close) = {};
	struct probe_setup *probe = &setup->probe;
	int fds[DPERF_MAX_DISKS] = {}, err = 0;
	unsigned int opened;

	for (opened = 0; opened < disks->count; opened++) {
		fds[opened] = disk_open(&disks->at[opened]);
		if (fds[opened] < 0) {
			err = fds[opened];
			break;
		}
	}
	if (!err && setup->layers)
		err = specimens_open(&specimens, setup, fds[0]);
	if (!err)
		err = ask_start(module, setup, fds, &specimens, &reply);
	/* Another program may have taken the memory since the size was chosen. */
	while (err == -ENOMEM && probe->ring_bytes > module->page_bytes) {
		probe->ring_bytes /= 2;
		err = ask_start(module, setup, fds, &specimens, &reply);
	}
	while (opened)
		close(fds[--opened]);
	if (err)
		return err;

	probe->cpus = min(genl_reply_get(&reply, DPERF_A_CPUS), (u64)STREAM_MAX_CPUS);
	probe->hooks = genl_reply_get(&reply, DPERF_A_HOOKS);
	module->full = setup->detail == DETAIL_FULL;
	module->hooks = probe->hooks;
	probe->pid = genl_reply_get(&reply, DPERF_A_PID);
	nla_memcpy(probe->costs, reply.attrs[DPERF_A_COSTS], sizeof(probe->costs));
	nla_memcpy(probe->paused_costs, reply.attrs[DPERF_A_PAUSED_COSTS], sizeof(probe->costs));
	return 0;
}

static bool map_ring(const struct module *module, struct ring *ring, off_t offset, size_t bytes)
{
	u8 *map = mmap(NULL, module->page_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
		       module->fd, offset);

	if (map == MAP_FAILED)
		return false;
	/* A child must not keep the capture open. */
	madvise(map, module->page_bytes + bytes, MADV_DONTFORK);
	*ring = (struct ring) { (void *)map, map + module->page_bytes, bytes };
	return true;
}

static int map_rings(struct module *module, const struct probe_setup *probe)
{
	for (unsigned int cpu = 0; cpu < probe->cpus; cpu++) {
		off_t offset = cpu * (module->page_bytes + probe->ring_bytes);
		struct ring *ring = array_add(&module->rings);

		if (!ring)
			return -ENOMEM;
		if (map_ring(module, ring, offset, probe->ring_bytes) || errno == ENXIO)
			continue;
		if (errno != ERANGE || !map_ring(module, ring, offset, DPERF_ABSENT_RING_BYTES))
			return error_errno("cannot map the ring of CPU %u", cpu);
	}
	return 0;
}

static int open_device(struct module *module)
{
	module->fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (module->fd < 0)
		return error_missing(-errno, "cannot open " DEVICE ": %s", strerror(errno));
	return 0;
}

int module_open(struct module **out)
{
	struct module *module = calloc(1, sizeof(*module));
	int err;

	if (!module)
		return error_nomem();
	module->fd = -1;
	module->page_bytes = sysconf(_SC_PAGESIZE);
	pthread_mutex_init(&module->lock, NULL);
	err = genl_open(&module->genl) ?: open_device(module);
	if (err)
		module_close(module);
	else
		*out = module;
	return err;
}

static void run_on(unsigned int cpu)
{
	cpu_set_t only = {};

	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
}

/* The module calibrates on the CPU that starts a capture. This one is ended at once. */
static int calibrate_here(struct setup *setup, struct kind_costs *costs)
{
	struct module *module = NULL;
	int err = module_open(&module);

	if (err)
		return err;
	setup->probe.ring_bytes = DPERF_ABSENT_RING_BYTES;
	err = attach(module, setup);
	module_close(module);
	memcpy(costs->costs, setup->probe.costs, sizeof(costs->costs));
	memcpy(costs->paused_costs, setup->probe.paused_costs, sizeof(costs->paused_costs));
	return err;
}

static int attach_on_each_kind(struct module *module, struct setup *setup)
{
	u64 ring_bytes = setup->probe.ring_bytes;
	struct cpu_kinds kinds;
	cpu_set_t allowed = {};
	int err = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	cpu_kinds_find(&kinds, &allowed, &setup->probe);
	if (kinds.count < 2)
		return attach(module, setup);
	for (unsigned int kind = 1; !err && kind < kinds.count; kind++) {
		run_on(kinds.example[kind]);
		err = calibrate_here(setup, &setup->probe.other_kinds[kind - 1]);
	}
	run_on(kinds.example[0]);
	setup->probe.ring_bytes = ring_bytes;
	err = err ?: attach(module, setup);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return err;
}

int module_start(struct module **out, struct setup *setup, u64 ring_bytes)
{
	struct module *module = NULL;
	int err;

	if (setup->functions == FUNCTIONS_TRACE && ftrace_is_off())
		return error_missing(-EOPNOTSUPP, "--functions=trace needs ftrace, which is off. %s",
				     "Run 'sysctl kernel.ftrace_enabled=1'");
	setup->probe.ring_bytes = ring_size_choose(ring_bytes);
	err = module_open(&module) ?: attach_on_each_kind(module, setup) ?:
	      map_rings(module, &setup->probe);
	if (!err && setup->functions && setup->probe.hooks & DPERF_LACKS_SPLIT)
		err = error_missing(-EOPNOTSUPP, "--functions cannot be had: %s",
				    module_dead_probes(module));
	if (err)
		module_close(module);
	else
		*out = module;
	return err;
}

static int ask_for_tid(struct module *module, enum dperf_cmd cmd, u32 *tid)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, module_request(module, cmd), &reply);

	*tid = genl_reply_get(&reply, DPERF_A_PID);
	return err;
}

int module_identify(struct module *module, u32 *tid)
{
	return ask_for_tid(module, DPERF_CMD_STATS, tid);
}

int module_enrol(struct module *module, u32 *tid)
{
	return ask_for_tid(module, DPERF_CMD_ENROL, tid);
}

static int tell(struct module *module, enum dperf_cmd cmd)
{
	struct genl_reply reply __autoreply = {};

	return module_ask(module, module_request(module, cmd), &reply);
}

int module_pause(struct module *module)
{
	return tell(module, DPERF_CMD_PAUSE);
}

int module_resume(struct module *module)
{
	return tell(module, DPERF_CMD_RESUME);
}

int module_read_cpu_time(struct module *module, struct dperf_cpu_time *time)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, module_request(module, DPERF_CMD_CPU_TIME), &reply);

	*time = (struct dperf_cpu_time) {};
	nla_memcpy(time, reply.attrs[DPERF_A_CPU_TIME], sizeof(*time));
	return err;
}

int module_stop(struct module *module)
{
	return tell(module, DPERF_CMD_STOP);
}

int module_count(struct module *module, struct outcome *outcome)
{
	struct genl_reply reply __autoreply = {};
	int err = module_ask(module, module_request(module, DPERF_CMD_STATS), &reply);

	if (!err)
		module->hooks = genl_reply_get(&reply, DPERF_A_HOOKS);
	outcome->lost_events = genl_reply_get(&reply, DPERF_A_LOST);
	outcome->missed_probes = genl_reply_get(&reply, DPERF_A_MISSED);
	return err;
}

static int ask_name(struct module *module, enum dperf_attr type, const void *value, size_t bytes,
		    char name[SYMBOL_MAX])
{
	struct genl_reply reply __autoreply = {};
	struct nl_msg *request = module_request(module, DPERF_CMD_NAME);
	int err;

	if (request)
		nla_put(request, type, bytes, value);
	err = module_ask(module, request, &reply);
	*name = '\0';
	if (err || !reply.attrs[DPERF_A_NAME])
		return err;
	nla_strlcpy(name, reply.attrs[DPERF_A_NAME], SYMBOL_MAX);
	return 1;
}

int module_name_function(struct module *module, u32 id, char name[SYMBOL_MAX])
{
	return ask_name(module, DPERF_A_FUNCTION, &id, sizeof(id), name);
}

int module_name_routine(struct module *module, u32 number, char name[SYMBOL_MAX])
{
	return ask_name(module, DPERF_A_ROUTINE, &number, sizeof(number), name);
}

int module_name_address(struct module *module, u64 address, char name[SYMBOL_MAX])
{
	return min(ask_name(module, DPERF_A_ADDRESS, &address, sizeof(address), name), 0);
}

int module_drain(struct module *module, ring_consumer consume, void *context)
{
	int err = 0;

	array_for_each(ring, &module->rings) {
		if (ring->page && !err)
			err = ring_drain(ring, ring - module->rings.at, consume, context);
	}
	return err;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	array_for_each(ring, &module->rings) {
		if (ring->page)
			munmap(ring->page, module->page_bytes + ring->bytes);
	}
	array_free(&module->rings);
	close_fd(&module->fd);
	genl_close(&module->genl);
	pthread_mutex_destroy(&module->lock);
	free(module);
}
