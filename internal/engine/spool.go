package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// spool puts any amount of evidence in order of time. Each run of it is sorted and cut into pieces,
// which all but the last run keep in a file; a cut then needs only the pieces that reach it.
type spool struct {
	builder  evidence.Builder
	runBytes int
	sorter   sorter
	file     *os.File
	size     int64
	pieces   []piece
	open     []*parcel
}

// piece is a batch in memory, or the place of one in the file.
type piece struct {
	batch          evidence.Batch
	offset, length int64
	first, last    evidence.Time
}

// pieceBytes is small, since each cut scans the pieces that it falls within.
const pieceBytes = 16 << 10

func (s *spool) spillIfLarge() error {
	if s.builder.Size() < s.runBytes {
		return nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "workledger-*")
		if err != nil {
			return fmt.Errorf("evidence this large needs a temporary file: %w", err)
		}
		// Where an open file can be unlinked, an interrupted audit leaves nothing behind.
		s.file, _ = file, os.Remove(file.Name())
	}
	from := len(s.pieces)
	s.endRun()
	for i := from; i < len(s.pieces); i++ {
		p := &s.pieces[i]
		n, err := s.file.Write(p.batch.Bytes())
		if err != nil {
			return fmt.Errorf("writing the temporary file: %w", err)
		}
		p.batch, p.offset, p.length = evidence.Batch{}, s.size, int64(n)
		s.size += p.length
	}
	return nil
}

func (s *spool) endRun() {
	if s.builder.Len() == 0 {
		return
	}
	run := newParcel(s.builder.Finish())
	var next evidence.Builder
	finish := func() {
		p := piece{batch: next.Finish()}
		p.first, p.last = p.batch.Span()
		s.pieces = append(s.pieces, p)
	}
	s.sorter.drain([]*parcel{run}, math.MaxInt64, func(block []evidence.Observation) {
		for i := range block {
			if next.Size() >= pieceBytes {
				finish()
			}
			next.Add(&block[i])
		}
	})
	finish()
}

func (s *spool) load(p *piece) (evidence.Batch, error) {
	if p.length == 0 {
		return p.batch, nil
	}
	data := evidence.BatchRoom(int(p.length))
	if _, err := s.file.ReadAt(data, p.offset); err != nil {
		return evidence.Batch{}, fmt.Errorf("reading the temporary file: %w", err)
	}
	return evidence.ParseBatch(data)
}

type sinkFunc func(*evidence.Observation)

func (f sinkFunc) Add(o *evidence.Observation) { f(o) }

// seal ends the input, and moves what is timed outside a period into it: acceptances to its end and
// all else to its start, where neither can make other work look lost. It returns how many it moved.
func (s *spool) seal(first, last evidence.Time) (moved int64, err error) {
	s.endRun()
	pieces := s.pieces
	s.pieces = nil
	for i := range pieces {
		if pieces[i].first >= first && pieces[i].last <= last {
			s.pieces = append(s.pieces, pieces[i])
			continue
		}
		batch, err := s.load(&pieces[i])
		if err != nil {
			return 0, err
		}
		batch.Replay(&s.sorter.sources, sinkFunc(func(o *evidence.Observation) {
			if o.At < first || o.At > last {
				to := first
				if o.Kind == evidence.Accepted {
					to = last
				}
				restamp(o, to)
				moved++
			}
			s.builder.Add(o)
		}))
		if err := s.spillIfLarge(); err != nil {
			return 0, err
		}
	}
	s.endRun()
	slices.SortFunc(s.pieces, func(a, b piece) int { return cmp.Compare(a.first, b.first) })
	return moved, nil
}

// piecesAtOnce bounds the memory of a cut that holds a great deal.
const piecesAtOnce = 512

// drain passes on, in order, the evidence up to a cut.
func (s *spool) drain(cut evidence.Time, apply func([]evidence.Observation)) error {
	for {
		for n := 0; n < piecesAtOnce && len(s.pieces) > 0 && s.pieces[0].first <= cut; n++ {
			batch, err := s.load(&s.pieces[0])
			if err != nil {
				return err
			}
			s.open, s.pieces[0] = append(s.open, newParcel(batch)), piece{}
			s.pieces = s.pieces[1:]
		}
		through := cut
		if len(s.pieces) > 0 {
			through = min(cut, s.pieces[0].first-1)
		}
		s.sorter.drain(s.open, through, apply)
		if s.open = slices.DeleteFunc(s.open, (*parcel).isDone); through == cut {
			return nil
		}
	}
}

// nextAfter returns the time of the first evidence after a cut that has been drained.
func (s *spool) nextAfter(cut evidence.Time) evidence.Time {
	next := evidence.Time(math.MaxInt64)
	if len(s.pieces) > 0 {
		next = s.pieces[0].first
	}
	for _, p := range s.open {
		for at := range p.batch.Positions() {
			if at > cut {
				next = min(next, at)
				break
			}
		}
	}
	return next
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := errors.Join(s.file.Close(), os.RemoveAll(s.file.Name()))
	s.file = nil
	return err
}
