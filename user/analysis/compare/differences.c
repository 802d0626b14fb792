// SPDX-License-Identifier: GPL-2.0-only
/* Whatever else is not the same in all captures, since that may be the real cause. */
#include "analysis/compare/aspect.h"
#include "analysis/compare/compare.h"
#include "system/error.h"
#include "system/text.h"

static const struct settings *settings_of(const struct result *result, const struct aspect *aspect)
{
	return (const void *)((const char *)&result->setup->environment + aspect->offset);
}

/* The text of an aspect, or of the setting @name in its list. False if there is no such setting. */
static bool text_of(char *text, const struct result *result, const struct aspect *aspect,
		    const char *name)
{
	const struct setting *setting = name ? setting_find(settings_of(result, aspect), name) : NULL;

	*text = 0;
	if (setting)
		string_copy(text, DIFFERENCE_TEXT_MAX, setting->value ?: "");
	else if (!name)
		aspect->describe(text, result, aspect);
	return setting || !name || aspect->absence_counts;
}

/* Whether an earlier capture of the same side has this text too. */
static bool is_repeated(const struct comparison *comparison, const struct compared_capture *capture,
			const struct aspect *aspect, const char *name, const char *text)
{
	char earlier[DIFFERENCE_TEXT_MAX];

	for (const struct compared_capture *at = comparison->captures.at; at < capture; at++)
		if (at->side == capture->side && text_of(earlier, &at->result, aspect, name) &&
		    !strcmp(earlier, text))
			return true;
	return false;
}

/* A side whose captures disagree has each of their values. */
static bool text_differs(const struct comparison *comparison, const struct aspect *aspect,
			 struct difference *difference)
{
	char text[DIFFERENCE_TEXT_MAX], first[DIFFERENCE_TEXT_MAX];
	bool differs = false;

	text_of(first, comparison->sides[0].result, aspect, difference->name);
	array_for_each(capture, &comparison->captures) {
		if (!text_of(text, &capture->result, aspect, difference->name))
			return false;
		differs |= strcmp(text, first) != 0;
		if (!is_repeated(comparison, capture, aspect, difference->name, text))
			string_append(difference->values[capture->side], sizeof(text), " or ", text);
	}
	return differs;
}

static bool amount_differs(const struct comparison *comparison, const struct aspect *aspect,
			   struct difference *difference)
{
	double means[COMPARE_MAX_SIDES] = {}, least = NAN, most = NAN;

	array_for_each(capture, &comparison->captures)
		means[capture->side] += aspect->amount(&capture->result);
	for_each_side(i, comparison) {
		means[i] /= comparison->sides[i].nr_captures;
		least = fmin(least, means[i]);
		most = fmax(most, means[i]);
		strcpy(difference->values[i], aspect->format(means[i]).text);
	}
	return most > least * aspect->tolerance;
}

static int difference_try(struct comparison *comparison, const struct aspect *aspect,
			  const char *name)
{
	struct difference *difference = array_add(&comparison->differences);

	if (!difference)
		return -ENOMEM;
	difference->key = aspect->key;
	difference->title = aspect->title;
	difference->name = name;
	if (!(aspect->amount ? amount_differs : text_differs)(comparison, aspect, difference))
		comparison->differences.count--;
	return 0;
}

static bool is_recorded(const struct result *result, const struct aspect *aspect)
{
	if (aspect->amount)
		return !isnan(aspect->amount(result));
	if (aspect->since_format_3)
		return result->setup->environment.kernel_arguments.count;
	return !aspect->since_format_2 || result->setup->environment.page_bytes;
}

static bool is_first_with(const struct comparison *comparison, const struct compared_capture *capture,
			  const struct aspect *aspect, const char *name)
{
	for (const struct compared_capture *at = comparison->captures.at; at < capture; at++)
		if (setting_find(settings_of(&at->result, aspect), name))
			return false;
	return true;
}

/* Of most lists, only what all captures have: another driver has other parameters anyway. */
static int aspect_compare(struct comparison *comparison, const struct aspect *aspect)
{
	struct aspect_status *status = array_add(&comparison->aspects);
	int err = 0;

	if (!status)
		return -ENOMEM;
	*status = (struct aspect_status){ aspect->key, aspect->title, true };
	array_for_each(capture, &comparison->captures)
		status->compared &= is_recorded(&capture->result, aspect);
	if (!status->compared)
		return 0;
	if (!aspect->is_list)
		return difference_try(comparison, aspect, NULL);
	array_for_each(capture, &comparison->captures)
		array_for_each(setting, settings_of(&capture->result, aspect))
			if (!err && is_first_with(comparison, capture, aspect, setting->name))
				err = difference_try(comparison, aspect, setting->name);
	return err;
}

int differences_add(struct comparison *comparison)
{
	int err = 0;

	for (const struct aspect *aspect = aspects; !err && aspect->key; aspect++)
		err = aspect_compare(comparison, aspect);
	return err;
}
