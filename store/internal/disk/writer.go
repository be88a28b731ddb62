package disk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/ristretto/v2/z"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	batchSize = 256 << 10 // small enough to stay in cache through Badger's copies
	syncEvery = 16 << 20
)

// A writer builds one segment from pages in ascending order of id. One goroutine
// feeds them to Badger and another syncs behind it, so that little is left to
// wait for at the end. Its methods are for one goroutine at a time.
type writer struct {
	store *Store
	seg   *segment
	path  string
	total tally

	batch       *z.Buffer
	full, spare chan *z.Buffer
	group       *errgroup.Group
	running     context.Context // ends, with the cause, when writing fails
	cancel      context.CancelFunc
	tableTail   int64 // set by the time that group is done
}

// newWriter starts a segment for ids from first up, of at least size bytes.
// Up to ahead batches wait for Badger before add does.
func (s *Store) newWriter(first uint64, size int64, ahead int) (*writer, error) {
	if err := s.needFileSize(minFileSizeLimit); err != nil {
		return nil, err
	}
	if err := s.needSpace(size); err != nil {
		return nil, err
	}
	// Random names are never reused, even by a store deleted and made again.
	w := &writer{
		store: s,
		seg:   &segment{name: fmt.Sprintf("%s%016x", segmentPrefix, rand.Uint64()), first: first},
		full:  make(chan *z.Buffer, ahead),
		spare: make(chan *z.Buffer, ahead+2),
	}
	w.path = filepath.Join(s.dir, w.seg.name)
	if err := s.do("make segment", func() error { return os.Mkdir(w.path, 0o777) }); err != nil {
		return nil, err
	}
	opts, limit := badgerOptions(w.path), fileSizeLimit()
	opts.ValueLogFileSize = max(min(maxLogSize, limit/4), opts.ValueLogFileSize) // Badger maps twice this
	opts.ValueLogMaxEntries = 1 << 30
	opts.BaseTableSize = min(max(size/8, 256<<10), 4<<20, limit/4) // Badger allocates twice this
	opts.TableSizeMultiplier = 1

	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.group, w.running = errgroup.WithContext(ctx)
	w.group.Go(func() error { return w.run(opts) })
	return w, nil
}

// add appends a page. It encodes Badger's pb.KV in place, to save a copy.
func (w *writer) add(id uint64, data []byte) error {
	if w.batch == nil {
		select {
		case w.batch = <-w.spare:
		default:
			w.batch = z.NewBuffer(batchSize+batchSize/8, "gramdb")
		}
	}
	const keyField, valueField, versionField = 1, 2, 4
	size := 3 + 1 + protowire.SizeBytes(keySize) + protowire.SizeBytes(len(data)+crcSize)
	b := w.batch.SliceAllocate(size)[:0]
	b = protowire.AppendVarint(protowire.AppendTag(b, versionField, protowire.VarintType), 1)
	b = protowire.AppendVarint(protowire.AppendTag(b, keyField, protowire.BytesType), keySize)
	b = binary.BigEndian.AppendUint64(b, id)
	crc := checksum(checksum(0, b[len(b)-keySize:]), data)
	b = protowire.AppendVarint(protowire.AppendTag(b, valueField, protowire.BytesType), uint64(len(data)+crcSize))
	binary.LittleEndian.PutUint32(append(b, data...)[size-crcSize:size], crc)

	if id != freedID {
		w.total.add(data)
		if w.batch.LenNoPadding() < batchSize {
			return nil
		}
	}
	select {
	case w.full <- w.batch:
		w.batch = nil
		return nil
	case <-w.running.Done():
		w.batch.Reset()
		return context.Cause(w.running)
	}
}

// run writes the batches until there are no more or the writer is cancelled.
func (w *writer) run(opts badger.Options) (err error) {
	var db *badger.DB
	log := new(errorLog)
	err = w.store.do("open segment", func() (err error) {
		db, err = badger.OpenManaged(opts.WithLogger(log))
		return err
	})
	if err != nil {
		return err
	}
	stream := db.NewStreamWriter()
	err = w.store.do("prepare segment", stream.PrepareIncremental) // Prepare would make every file twice
	if err == nil {
		err = w.drain(stream, opts.ValueLogFileSize)
	}
	if err == nil {
		err = w.store.do("flush segment", stream.Flush)
	} else {
		stream.Cancel()
	}
	for _, table := range db.Tables() {
		w.tableTail = max(w.tableTail, int64(table.IndexSz)+2*blockSize)
	}
	if closed := shielded(db.Close); err == nil {
		err = w.store.do("close segment", func() error { return errors.Join(closed, log.err()) })
	}
	return err
}

func (w *writer) drain(stream *badger.StreamWriter, logSize int64) error {
	var syncer errgroup.Group
	syncer.SetLimit(1)
	defer syncer.Wait()
	var written, unsynced int64
	for {
		var batch *z.Buffer
		select {
		case batch = <-w.full:
		case <-w.running.Done():
			return w.running.Err()
		}
		if batch == nil {
			return syncer.Wait()
		}
		size := int64(batch.LenNoPadding())
		written += size
		// The table is written last, and takes up to a 32nd of the pages' room.
		if err := w.store.needSpace(size + min(written/32, 8<<20)); err != nil {
			return err
		}
		// A log is only closed once a batch has taken it past logSize.
		if err := w.store.needFileSize(logSize + size + size/2); err != nil {
			return err
		}
		if err := w.store.do("write pages", func() error { return stream.Write(batch) }); err != nil {
			return err
		}
		batch.Reset()
		w.spare <- batch
		if unsynced += size; unsynced >= syncEvery && syncer.TryGo(w.syncNewestLog) {
			unsynced = 0
		}
	}
}

func (w *writer) syncNewestLog() error {
	return w.store.do("sync pages", func() error {
		entries, err := os.ReadDir(w.path)
		for _, entry := range slices.Backward(entries) {
			if filepath.Ext(entry.Name()) == ".vlog" {
				return syncFile(filepath.Join(w.path, entry.Name()))
			}
		}
		return err
	})
}

// finish records the freed ids, which must be sorted, and returns the segment
// durable and open, with every page counted as live. On failure nothing is left.
func (w *writer) finish(end uint64, freed []uint64) (part, error) {
	var list []byte
	previous := uint64(0)
	for _, id := range freed {
		list, previous = appendNumbers(list, id-previous), id
	}
	w.seg.end = end
	err := w.add(freedID, list)
	if err == nil {
		close(w.full)
		err = w.group.Wait()
	}
	if err == nil {
		err = w.store.do("sync segment", w.seal)
	}
	if err == nil {
		err = w.store.do("verify segment", w.verify)
	}
	if err != nil {
		w.abort()
		return part{}, err
	}
	w.cancel()
	return part{segment: w.seg, live: w.total}, nil
}

// seal syncs every file, since Badger cuts its log to size after its last sync.
func (w *writer) seal() error {
	if err := os.Remove(filepath.Join(w.path, "DISCARD")); err != nil { // only for garbage collection
		return err
	}
	entries, err := os.ReadDir(w.path)
	if err != nil {
		return err
	}
	folder, err := os.Stat(w.path)
	if err != nil {
		return err
	}
	// Badger makes some files private whatever the umask. A file system that
	// refuses this has no modes to speak of.
	for _, entry := range entries {
		_ = os.Chmod(filepath.Join(w.path, entry.Name()), folder.Mode().Perm()&0o666)
	}
	// Syncs that overlap, with no change between them, can share one wait for the disk.
	var syncs errgroup.Group
	w.seg.files = make([]file, len(entries))
	for i, entry := range entries {
		syncs.Go(func() (err error) {
			w.seg.files[i], err = sealFile(filepath.Join(w.path, entry.Name()), w.tableTail)
			return err
		})
	}
	return errors.Join(syncDir(w.path), syncs.Wait())
}

// verify opens the segment as a reader would, counts its keys and reads the
// value that was written last.
func (w *writer) verify() error {
	if err := w.seg.open(w.store.dir, false); err != nil {
		return err
	}
	_, err := w.seg.read(freedID)
	if err == nil && w.seg.pages != w.total.pages {
		err = fmt.Errorf("%d pages were written but %d arrived", w.total.pages, w.seg.pages)
	}
	if err != nil {
		w.seg.release()
	}
	return err
}

// abort stops the writer and deletes what it wrote.
func (w *writer) abort() {
	w.cancel()
	w.group.Wait()
	os.RemoveAll(w.path) // or else the next sweep does
}
