import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;

/** Shortest paths in a random graph: collections, boxing and lambdas, through every tier of the JIT. */
public class Graph {
    static final int NODES = 20000;

    static long totalDistance(List<List<int[]>> edges, int start) {
        Map<Integer, Integer> distances = new HashMap<>();
        PriorityQueue<int[]> queue = new PriorityQueue<>(Comparator.comparingInt(entry -> entry[1]));
        queue.add(new int[] {start, 0});
        while (!queue.isEmpty()) {
            int[] nearest = queue.poll();
            if (distances.putIfAbsent(nearest[0], nearest[1]) == null) {
                edges.get(nearest[0]).forEach(edge -> queue.add(new int[] {edge[0], nearest[1] + edge[1]}));
            }
        }
        return distances.values().stream().mapToLong(Integer::longValue).sum();
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        List<List<int[]>> edges = new ArrayList<>();
        for (int node = 0; node < NODES; node++) {
            edges.add(new ArrayList<>());
            for (int i = 0; i < 5; i++) {
                edges.get(node).add(new int[] {random.nextInt(NODES), random.nextInt(100)});
            }
        }
        long total = 0;
        for (int start = 0; start < 15; start++) {
            total += totalDistance(edges, start);
        }
        System.out.println(total);
    }
}
