#include "cli/collect/simulation.h"

bool simulation_flags_check_unused(const struct simulation_flags *flags, GError **error)
{
    bool is_shaped = flags->model.name;
    for (int level = 0; level < LEVEL_COUNT; level++)
        is_shaped |= flags->model.caches[level] != NULL;
    return !is_shaped ||
           fail(error, ERROR_USAGE, "--model, --I1, --D1, --L2 and --LL shape a simulation; add --simulate");
}

bool simulation_flags_read(const struct simulation_flags *flags, struct model *model, GError **error)
{
    return flags->simulate ? model_choose(&flags->model, model, error)
                           : simulation_flags_check_unused(flags, error);
}
