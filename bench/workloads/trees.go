// Goroutines that build search trees: allocation, garbage collection, growing stacks and preemption.
package main

import "fmt"

type tree struct {
	left, right *tree
	key         int
}

func (t *tree) with(key int) *tree {
	switch {
	case t == nil:
		return &tree{key: key}
	case key < t.key:
		return &tree{t.left.with(key), t.right, t.key}
	default:
		return &tree{t.left, t.right.with(key), t.key}
	}
}

func (t *tree) depths(depth int) int {
	if t == nil {
		return 0
	}
	return depth + t.left.depths(depth+1) + t.right.depths(depth+1)
}

func main() {
	const workers = 8
	results := make(chan int)
	for worker := 1; worker <= workers; worker++ {
		go func(key int) {
			var root *tree
			for i := 0; i < 30000; i++ {
				key = key * 48271 % 2147483647
				root = root.with(key)
			}
			results <- root.depths(1)
		}(worker)
	}
	total := 0
	for worker := 0; worker < workers; worker++ {
		total += <-results
	}
	fmt.Println(total)
}
