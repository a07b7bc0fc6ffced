package db

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// A sizedArray encodes the cells of [Values] into room that it makes at once. By itself pgx grows its buffer
// cell by cell, and so allocates several times the array's size.
type sizedArray[T string | []byte] struct{ next pgtype.EncodePlan }

func trySizedArray[T string | []byte](value any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
	cells, ok := value.([]T)
	return &sizedArray[T]{}, pgtype.FlatArray[T](cells), ok
}

func (a *sizedArray[T]) SetNext(next pgtype.EncodePlan) { a.next = next }

func (a *sizedArray[T]) Encode(value any, buffer []byte) ([]byte, error) {
	const headerBytes, lengthBytes = 20, 4
	cells, size := value.([]T), headerBytes
	for _, cell := range cells {
		size += lengthBytes + len(cell)
	}
	if size > cap(buffer)-len(buffer) {
		buffer = slices.Grow(buffer, 2*size) // the statement's further arrays go into the same buffer
	}
	return a.next.Encode(pgtype.FlatArray[T](cells), buffer)
}

func useSizedArrays(types *pgtype.Map) {
	types.TryWrapEncodePlanFuncs = slices.Insert(slices.Clip(types.TryWrapEncodePlanFuncs), 0, trySizedArray[string], trySizedArray[[]byte])
}
