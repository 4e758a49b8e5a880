// Command go-reader prints four of PlayGraph's reads as JSON.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

var errUsage = errors.New("usage: go-reader play-graph|active-games|as-of --user ID, or affinity --game GAME")

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run(arguments []string) error {
	if len(arguments) == 0 {
		return errUsage
	}
	options, kinds := Options{Now: time.Now()}, []string{"product", "category", "retailer", "brand"}
	flags := flag.NewFlagSet(arguments[0], flag.ExitOnError)
	user := flags.String("user", "", "a user's id")
	game := flags.String("game", "", "a game's id or name")
	flags.TextVar(&options.Now, "at", options.Now, "answer for this RFC 3339 time")
	flags.IntVar(&options.LookbackDays, "lookback-days", 90, "how many days back to look")
	flags.IntVar(&options.Limit, "limit", 100, "the most rows")
	flags.Func("kind", "only product, category, retailer or brand", func(kind string) error {
		if !slices.Contains(kinds, kind) {
			return errors.New("choose one of product, category, retailer and brand")
		}
		kinds = []string{kind}
		return nil
	})
	if err := flags.Parse(arguments[1:]); err != nil {
		return err
	}

	auth := neo4j.BasicAuth(cmp.Or(os.Getenv("NEO4J_USERNAME"), "neo4j"), os.Getenv("NEO4J_PASSWORD"), "")
	driver, err := neo4j.NewDriverWithContext(os.Getenv("NEO4J_URI"), auth)
	if err != nil {
		return errors.New("set NEO4J_URI to an address such as neo4j+s://host:7687")
	}
	ctx := context.Background()
	defer driver.Close(ctx)
	reader := Reader{Driver: driver, Database: cmp.Or(os.Getenv("NEO4J_DATABASE"), "neo4j")}

	var rows []Row
	switch read := arguments[0]; {
	case read == "play-graph" && *user != "":
		rows, err = reader.PlayGraph(ctx, *user, options)
	case read == "active-games" && *user != "":
		rows, err = reader.ActiveGames(ctx, *user, options)
	case read == "as-of" && *user != "":
		rows, err = reader.AsOf(ctx, *user, options)
	case read == "affinity" && *game != "":
		rows, err = reader.Affinity(ctx, *game, kinds, options.Limit)
		if err == nil && len(rows) == 0 {
			err = sayWhoWasCompared(ctx, reader, *game)
		}
	default:
		err = errUsage
	}
	if err != nil {
		return err
	}
	return printJSON(rows)
}

func sayWhoWasCompared(ctx context.Context, reader Reader, game string) error {
	games, err := reader.Compared(ctx, game)
	for _, each := range games {
		fmt.Fprintf(os.Stderr, "No finding for %q, from %d players and %d other shoppers.\n",
			each["app_id"], each["players"], each["other_shoppers"])
	}
	return err
}

func printJSON(rows []Row) error {
	for _, row := range rows {
		for column, value := range row {
			if moment, isTime := value.(time.Time); isTime {
				row[column] = moment.UTC().Format("2006-01-02T15:04:05.000Z")
			}
		}
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(rows)
}
