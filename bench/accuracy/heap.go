package main

import "container/heap"

// minHeap gives its items back in the order of compare.
type minHeap[T any] struct {
	items   []T
	compare func(a, b T) int
}

func (h *minHeap[T]) add(item T) { heap.Push(h, item) }
func (h *minHeap[T]) take() T    { return heap.Pop(h).(T) }

func (h *minHeap[T]) Len() int           { return len(h.items) }
func (h *minHeap[T]) Less(i, j int) bool { return h.compare(h.items[i], h.items[j]) < 0 }
func (h *minHeap[T]) Swap(i, j int)      { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *minHeap[T]) Push(item any)      { h.items = append(h.items, item.(T)) }

func (h *minHeap[T]) Pop() any {
	last := h.items[len(h.items)-1]
	h.items = h.items[:len(h.items)-1]
	return last
}
