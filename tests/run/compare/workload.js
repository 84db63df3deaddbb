// Enough work for each of V8's compilers. It prints one line that depends on all of it.
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
const sums = new Map();

for (let i = 0; i < 200000; i++) sums.set(i % 5000, (sums.get(i % 5000) || 0) + i);

const sorted = Array.from({ length: 100000 }, (_, i) => (i * 7919) % 100003).sort((a, b) => a - b);
const digest = require("crypto").createHash("sha256").update(JSON.stringify(sorted)).digest("hex");

console.log(fibonacci(30), sums.get(7), digest, /(\d+)-(\d+)/.exec("ab 12-34")[2]);
