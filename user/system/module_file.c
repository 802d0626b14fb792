// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/capability.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "system/error.h"
#include "system/module_file.h"
#include "system/sysfs.h"
#include "uapi/dperf.h"

#define MODULES		"/lib/modules/"
#define SIGNATURE_MARK	"~Module signature appended~\n"
#define RELEASE_MARK	"vermagic="

bool process_is_privileged(void)
{
	char capabilities[32], map[64];
	unsigned int count;

	sysfs_field(capabilities, sizeof(capabilities), "/proc/self/status", "CapEff");
	if (!(strtoull(capabilities, NULL, 16) >> CAP_SYS_ADMIN & 1))
		return false;
	return !sysfs_text(map, sizeof(map), "/proc/self/uid_map") ||
	       (sscanf(map, "0 0 %u", &count) == 1 && count == UINT32_MAX);
}

bool module_file_is_loaded(void)
{
	return sysfs_exists("/sys/module/" DPERF_NAME);
}

bool module_file_is_installed(const char *release)
{
	__autofclose FILE *file = sysfs_open(MODULES "%s/modules.dep", release);
	__autofree char *line = NULL;
	size_t room;

	while (file && getline(&line, &room, file) > 0) {
		line[strcspn(line, ":")] = 0;
		if (!strncmp(basename(line), DPERF_NAME ".ko", strlen(DPERF_NAME ".ko")))
			return true;
	}
	return false;
}

static bool signature_is_required(void)
{
	char text[32];

	if (sysfs_choice(text, sizeof(text), "/sys/kernel/security/lockdown") &&
	    strcmp(text, "none"))
		return true;
	sysfs_text(text, sizeof(text), "/sys/module/module/parameters/sig_enforce");
	return *text == 'Y';
}

static int signature_refuse(const char *problem)
{
	return error_missing(-EKEYREJECTED,
			     "dperf.ko %s, and this kernel loads only signed modules (Secure Boot or lockdown). Sign it, and enrol the key with 'mokutil --import'; dperf-probe(8) has the steps",
			     problem);
}

/* Returns whether it succeeded. What it says goes to @output. */
static bool modprobe_run(int output)
{
	char *const argv[] = { "modprobe", DPERF_NAME, NULL };
	char *const envp[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	char path[PATH_MAX];
	int err, status = 1;
	pid_t child;

	if (!sysfs_text(path, sizeof(path), "/proc/sys/kernel/modprobe") || access(path, X_OK))
		strcpy(path, "modprobe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	err = posix_spawnp(&child, path, &actions, NULL, argv, envp);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		dprintf(output, "cannot run modprobe: %s", strerror(err));
	else
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return !status;
}

int module_file_load(void)
{
	__autoclose int output = memfd_create("modprobe", MFD_CLOEXEC);
	char said[256] = "";

	if (output < 0)
		return error_errno("cannot run modprobe");
	if (modprobe_run(output))
		return 0;
	if (pread(output, said, sizeof(said) - 1, 0) > 0)
		said[strcspn(said, "\n")] = 0;
	if (strstr(said, "Key was rejected") || strstr(said, "key not available") ||
	    (strstr(said, "not permitted") && signature_is_required()))
		return signature_refuse("has no signature that the kernel trusts");
	return error_missing(-ENOEXEC,
			     "the installed dperf.ko does not load (%s). 'dmesg' says why; after a change of kernel, build and install it again",
			     said);
}

static int built_diagnose(int fd, const char *path, const char *release)
{
	size_t bytes = max_t(off_t, lseek(fd, 0, SEEK_END), 0);
	__autofree char *image = calloc(bytes + 1, 1);
	char *built_for;

	if (!image)
		return error_nomem();
	if (pread(fd, image, bytes, 0) < 0)
		return error_errno("cannot read %s", path);
	built_for = memmem(image, bytes, RELEASE_MARK, strlen(RELEASE_MARK));
	if (!built_for)
		return error_missing(-ENOEXEC, "%s is not a kernel module. Run 'make clean module'",
				     path);
	built_for += strlen(RELEASE_MARK);
	built_for[strcspn(built_for, " ")] = 0;
	if (strcmp(built_for, release))
		return error_missing(-ENOEXEC,
				     "dperf.ko was built for Linux %s, but this is %s. Install this kernel's headers and run 'make module' again",
				     built_for, release);
	if (signature_is_required() &&
	    !memmem(image, bytes, SIGNATURE_MARK, strlen(SIGNATURE_MARK)))
		return signature_refuse("is not signed");
	return error_missing(-ENOENT, "dperf.ko is built but not loaded. Run 'sudo insmod %s'%s",
			     path, process_is_privileged() ? "" : ", then this tool as root");
}

int module_file_diagnose(const char *release, const char *tree)
{
	__autoclose int fd = -1;
	char path[PATH_MAX];
	SYSFS_LIST(kernels);

	snprintf(path, sizeof(path), "%s/kmod/" DPERF_NAME ".ko", tree);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return built_diagnose(fd, path, release);

	sysfs_list(&kernels, MODULES "*");
	sysfs_for_each(kernel, &kernels)
		if (module_file_is_installed(basename(kernel)))
			return error_missing(-ENOEXEC,
					     "dperf.ko is installed for Linux %s, but this is %s. Install this kernel's headers and run 'sudo dkms autoinstall'",
					     basename(kernel), release);
	return error_missing(-ENOENT,
			     "dperf.ko is not built. Install the kernel's headers and run 'make module' and 'sudo insmod kmod/dperf.ko', or install the dperf-dkms package");
}
