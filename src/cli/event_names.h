/* The events that can be asked for by name, and why a run under the engine may lack one. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Splits a list at its commas. Returns NULL, with suggestions, when a name is unknown. */
GStrv event_names_parse(const char *list, GError **error);

/* The profile's event with a name from that list, or a missing one whose note gives the reason. */
struct profile_event event_names_look_up(const struct profile *profile, const char *name);
