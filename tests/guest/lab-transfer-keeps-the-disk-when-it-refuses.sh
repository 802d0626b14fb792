# SPDX-License-Identifier: GPL-2.0-only
# guest: --disk ide,ahci
# tags: slow
source tests/lib/guest.sh

check_status "beside AHCI, libata cannot be reloaded" 1 lab-transfer ide pio
check_match "which is said" "$ERR" "another driver keeps libata loaded"
check "the IDE disk can still be read" lab-reads -n 1 /dev/lab/ide
finish
