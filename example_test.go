package convene_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// Three accounts settle a transfer together or not at all: each brings the change
// to its balance, and each then says whether it can bear it.
func Example_transfer() {
	g, err := hypergraph.FromLists([][]string{{"buyer", "seller", "tax"}})
	if err != nil {
		log.Fatal(err)
	}
	hall, err := convene.New[int](g)
	if err != nil {
		log.Fatal(err)
	}
	defer hall.Close()

	ctx := context.Background()
	account := func(name string, balance *int, change int) {
		me, err := hall.Member(name)
		if err != nil {
			log.Fatal(err)
		}
		defer me.Close()
		for range 3 {
			m, err := me.Meet(ctx, change)
			if err != nil {
				log.Fatal(err)
			}
			changes := m.Values()
			after, err := m.Exchange(ctx, *balance+change)
			if err == nil && changes[0]+changes[1]+changes[2] == 0 && slices.Min(after) >= 0 {
				*balance += change
			}
			if err := m.Leave(ctx); err != nil {
				log.Fatal(err)
			}
		}
	}

	buyer, seller, tax := 250, 0, 0
	var wg sync.WaitGroup
	wg.Go(func() { account("buyer", &buyer, -100) })
	wg.Go(func() { account("seller", &seller, +80) })
	wg.Go(func() { account("tax", &tax, +20) })
	wg.Wait()
	fmt.Println(buyer, seller, tax) // the third transfer would have overdrawn the buyer
	// Output: 50 160 40
}

// A meal is a meeting of a philosopher and two forks. Nobody ever holds one fork
// and waits for another, so there is no deadlock to avoid.
func Example_diningPhilosophers() {
	const diners = 5
	var table [][]string
	for i := range diners {
		table = append(table, []string{fmt.Sprint("philosopher", i), fmt.Sprint("fork", i), fmt.Sprint("fork", (i+1)%diners)})
	}
	g := must(hypergraph.FromLists(table))
	hall := must(convene.New[struct{}](g, convene.WithPolicy(convene.MemberFair)))
	defer hall.Close()

	// attend goes to meetings until it has been to enough, or the hall closes.
	attend := func(name string, enough int) (meetings int) {
		me := must(hall.Member(name))
		defer me.Close()
		for ; meetings != enough; meetings++ {
			m, err := me.Meet(context.Background(), struct{}{})
			if err != nil || m.Leave(context.Background()) != nil {
				break
			}
		}
		return meetings
	}

	var meals [diners]int
	var dinner sync.WaitGroup
	for i, place := range table {
		go attend(place[1], -1)
		dinner.Go(func() { meals[i] = attend(place[0], 100) })
	}
	dinner.Wait()
	fmt.Println(meals)
	// Output: [100 100 100 100 100]
}

func ExampleMeeting_Elect() {
	g := must(hypergraph.FromLists([][]string{{"a", "b", "c"}}))
	hall := must(convene.New[struct{}](g))
	defer hall.Close()

	ctx := context.Background()
	var wg sync.WaitGroup
	for _, name := range g.Members() {
		wg.Go(func() {
			m := must(must(hall.Member(name)).Meet(ctx, struct{}{}))
			if must(m.Elect(ctx)) {
				fmt.Println("one of", m.Members(), "takes the minutes")
			}
			if err := m.Leave(ctx); err != nil {
				log.Fatal(err)
			}
		})
	}
	wg.Wait()
	// Output: one of [a b c] takes the minutes
}
