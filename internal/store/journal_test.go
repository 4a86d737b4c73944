package store

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// Each change of one commit gets its own counts and sees its own writes, and a bad one fails alone.
func TestChangesThatShareACommit(t *testing.T) {
	for name, url := range map[string]string{"sqlite": "", "postgres": testserver.SharedPostgreSQL(t).NewDatabase(t)} {
		t.Run(name, func(t *testing.T) {
			s, err := Open(t.Context(), Options{Dir: t.TempDir(), URL: url, MasterKey: keyring.Generate()})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			const count, badStatement, givesUp = 40, 7, 23
			var (
				batch []*entry
				ids   [count]Serial
				added [count]bool
			)
			for i := range count {
				ids[i] = s.NewSerial()
				batch = append(batch, &entry{done: make(chan error, 1), change: func(ctx context.Context, tx *Tx) (err error) {
					row := &Execution{ID: ids[i], Key: fmt.Sprint("key", i/2), Status: tool.StatusRunning}
					if added[i], err = tx.AddExecution(ctx, row); err != nil {
						return err
					}
					switch {
					case i == badStatement:
						return tx.run(ctx, "UPDATE executions SET status = NULL")
					case i == givesUp:
						return errors.New("on purpose")
					case !added[i]:
						return nil
					}
					if err := tx.PutPayload(ctx, Payload{ID: row.ID, Kind: PayloadOutput, ExpiresAt: Now() + 60_000, Content: make([]byte, (i+1)<<14)}); err != nil {
						return err
					}
					_, err = tx.Payload(ctx, row.ID, PayloadOutput)
					return err
				}})
			}
			s.journal.commit(batch)
			for i, e := range batch {
				if err := <-e.done; (err != nil) != (i == badStatement || i == givesUp) {
					t.Errorf("change %d: %v", i, err)
				}
				payload, err := s.Payload(t.Context(), ids[i], PayloadOutput)
				if first := i%2 == 0; added[i] != first || first != (err == nil) || first && len(payload.Content) != (i+1)<<14 {
					t.Errorf("change %d: added %v, and its payload has %d bytes: %v", i, added[i], len(payload.Content), err)
				}
			}
		})
	}
}

func TestAStatementThatIsSentWithTheCommitFailsAlone(t *testing.T) {
	s, err := Open(t.Context(), Options{URL: testserver.SharedPostgreSQL(t).NewDatabase(t), MasterKey: keyring.Generate()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var batch []*entry
	for _, name := range []string{"first", "first", "second"} {
		batch = append(batch, &entry{done: make(chan error, 1), change: func(ctx context.Context, tx *Tx) error {
			return tx.run(ctx, "INSERT INTO leases (name, holder, expires_at) VALUES (?, '', 0)", name)
		}})
	}
	s.journal.commit(batch)
	for i, e := range batch {
		if err := <-e.done; (err != nil) != (i == 1) {
			t.Errorf("change %d: %v", i, err)
		}
	}
}
