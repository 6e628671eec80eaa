// SPDX-License-Identifier: MIT
// Has the call graph of edges.txt, in two threads. The argument is how many seconds it runs.
use std::time::{Duration, Instant};

extern "C" {
    fn qsort(base: *mut u64, count: usize, size: usize, compare: extern "C" fn(&u64, &u64) -> i32);
}

// Keeps a call from becoming a jump, and a recursion from becoming a loop.
#[inline(always)]
fn kept(x: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&x) }
}

#[inline(never)]
fn checksum(x: u64) -> u64 {
    (0..3000).fold(x, |x, _| x.wrapping_mul(6364136223846793005).wrapping_add(x >> 7))
}

#[inline(never)]
fn parse(x: u64) -> u64 {
    checksum(x) ^ checksum(x ^ 1)
}

#[inline(never)]
fn descend(x: u64, depth: u64) -> u64 {
    kept(if depth == 1 { checksum(x) } else { descend(x, depth - 1) })
}

#[inline(never)]
fn store(x: u64) -> u64 {
    let list: Vec<Box<[u64; 6]>> = (0..100).map(|i| Box::new([x ^ i; 6])).collect();
    kept(list[kept(x) as usize % 100][0])
}

#[inline(never)]
fn weigh(x: u64) -> u64 {
    (0..100).fold(x, |x, _| x.wrapping_mul(31).wrapping_add(x >> 3))
}

#[inline(never)]
extern "C" fn compare(a: &u64, b: &u64) -> i32 {
    weigh(*a).cmp(&weigh(*b)) as i32
}

#[inline(never)]
fn sort_all(x: u64) -> u64 {
    let mut numbers = [0, 1, 2, 3, 4, 5, 6, 7].map(|i| x >> i);
    unsafe { qsort(numbers.as_mut_ptr(), numbers.len(), 8, compare) };
    numbers[0]
}

#[inline(never)]
fn serve(x: u64) -> u64 {
    parse(x) ^ store(x) ^ sort_all(x) ^ descend(x, kept(3))
}

#[inline(never)]
fn worker(end: Instant) -> u64 {
    let mut x = 1u64;
    while Instant::now() < end {
        for _ in 0..200 {
            x = x.wrapping_add(serve(x));
        }
    }
    x
}

fn main() {
    let end = Instant::now() + Duration::from_secs_f64(std::env::args().nth(1).unwrap().parse().unwrap());
    let other = std::thread::spawn(move || kept(worker(end)));
    kept(worker(end) ^ other.join().unwrap());
}
