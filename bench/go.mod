module github.com/convene-go/convene/bench

go 1.26.0

replace github.com/convene-go/convene => ../

require github.com/convene-go/convene v0.0.0
