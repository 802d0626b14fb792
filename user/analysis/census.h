/* SPDX-License-Identifier: GPL-2.0-only */
#include "analysis/seen.h"

#define census_add	seen_values_add
#define census_check	seen_values_check
#define census_free	seen_values_free
#define census		seen_values
