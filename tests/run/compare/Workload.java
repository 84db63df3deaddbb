import java.util.HashMap;
import java.util.stream.IntStream;

/** Enough work for HotSpot's compilers, with threads, and null checks that fault in compiled code. */
public class Workload {
	static int fibonacci(int n) {
		return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	}

	public static void main(String[] unused) {
		var sums = new HashMap<Integer, Long>();
		int nulls = 0;

		for (int i = 0; i < 2000000; i++)
			sums.merge(i % 5000, (long)i, Long::sum);
		for (int i = 0; i < 200000; i++) {
			try {
				nulls += (i % 50000 == 49999 ? null : "a").length() - 1;
			} catch (NullPointerException expected) {
				nulls++;
			}
		}
		System.out.println(fibonacci(34) + " " + sums.get(7) + " " + nulls + " " +
				   IntStream.range(0, 3000000).parallel().mapToLong(i -> (long)i * i % 7).sum());
	}
}
