#include "cli/collect/simulation.h"

bool simulation_flags_read(const struct simulation_flags *flags, struct model *model, GError **error)
{
    if (flags->simulate)
        return model_choose(&flags->model, model, error);
    bool is_shaped = flags->model.name;
    for (int level = 0; level < LEVEL_COUNT; level++)
        is_shaped |= flags->model.caches[level] != NULL;
    return !is_shaped ||
           fail(error, ERROR_USAGE, "--model, --I1, --D1, --L2 and --LL shape a simulation; add --simulate");
}
