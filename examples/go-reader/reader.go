package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

//go:embed cypher
var statements embed.FS

const readTimeout = 30 * time.Second

// Row has the columns that its statement's opening comment lists.
type Row = map[string]any

// Options are what every read takes.
type Options struct {
	Now          time.Time // The moment asked about. Events dated later do not count.
	LookbackDays int
	Limit        int
}

// Reader runs PlayGraph's statements. It is safe for concurrent use.
type Reader struct {
	Driver   neo4j.DriverWithContext
	Database string
}

// PlayGraph lists the games in which a user was active within the lookback.
func (r Reader) PlayGraph(ctx context.Context, userID string, options Options) ([]Row, error) {
	return r.run(ctx, "play/reads/play_graph", options.about(userID))
}

// ActiveGames lists a user's open offers.
func (r Reader) ActiveGames(ctx context.Context, userID string, options Options) ([]Row, error) {
	return r.run(ctx, "play/reads/active_games", options.about(userID))
}

// AsOf lists the games that a user had active at options.Now, with the counters of that moment.
func (r Reader) AsOf(ctx context.Context, userID string, options Options) ([]Row, error) {
	return r.run(ctx, "play/reads/as_of", options.about(userID))
}

// Affinity lists what a game's players buy more than comparable shoppers. game is an id or a name.
// If there are no rows, Compared says why.
func (r Reader) Affinity(ctx context.Context, game string, kinds []string, limit int) ([]Row, error) {
	return r.run(ctx, "insights/affinity", Row{"game": game, "kinds": kinds, "limit": limit})
}

// Compared counts the players and other shoppers behind Affinity. Under 30 are too few to tell.
func (r Reader) Compared(ctx context.Context, game string) ([]Row, error) {
	appIDs, err := r.findGames(ctx, game)
	if err != nil {
		return nil, err
	}
	rows, err := r.run(ctx, "insights/affinity_games", Row{"app_ids": appIDs})
	if err == nil && len(rows) == 0 {
		return nil, errors.New("affinity has not been computed yet: run playgraph records build")
	}
	return rows, err
}

func (r Reader) findGames(ctx context.Context, game string) ([]any, error) {
	games, err := r.run(ctx, "play/reads/find_games", Row{"game": game})
	if err != nil {
		return nil, err
	}
	if len(games) == 0 {
		return nil, fmt.Errorf("no game has the id or name %q", game)
	}
	appIDs := make([]any, len(games))
	for i, found := range games {
		appIDs[i] = found["app_id"]
	}
	return appIDs, nil
}

func (o Options) about(userID string) Row {
	// The graph's times have offset Z. In Neo4j they are unequal to the same instant in the zone
	// "UTC", which time.UTC would send. The driver sends an offset for a zone named "Offset".
	now := o.Now.Truncate(time.Millisecond).In(time.FixedZone("Offset", 0))
	return Row{"user_id": userID, "now": now, "lookback_days": o.LookbackDays, "limit": o.Limit}
}

func (r Reader) run(ctx context.Context, name string, parameters Row) ([]Row, error) {
	statement, err := statements.ReadFile("cypher/" + name + ".cypher")
	if err != nil {
		return nil, err
	}
	result, err := neo4j.ExecuteQuery(ctx, r.Driver, string(statement), parameters,
		neo4j.EagerResultTransformer,
		neo4j.ExecuteQueryWithDatabase(r.Database),
		neo4j.ExecuteQueryWithReadersRouting(),
		neo4j.ExecuteQueryWithTransactionConfig(neo4j.WithTxTimeout(readTimeout)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	rows := make([]Row, len(result.Records))
	for i, record := range result.Records {
		rows[i] = record.AsMap()
	}
	return rows, nil
}
