# SPDX-License-Identifier: GPL-2.0-only
# Usage: awk -v starts=REGEX -f excerpt.awk FILE
# Prints a leading "$ command", and the rest of each paragraph from a line that begins with a match.

NR == 1 && /^\$ / || continued { print; continued = /\\$/; next }
!NF { inside = 0; next }
!inside && $0 ~ "^(" starts ")" { inside = 1; if (printed++) print "" }
inside
