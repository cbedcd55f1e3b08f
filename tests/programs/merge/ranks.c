// Each MPI rank works in proportion to its number plus one.
// build: mpicc -O1 -g
#include <mpi.h>

static volatile long sink;

__attribute__((noinline)) static void solve(long steps)
{
    for (long i = 0; i < steps; i++)
        sink = i;
}

int main(int argc, char **argv)
{
    int rank;
    int sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solve(1000000L * (rank + 1));
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum != 3;
}
