package phrase

import "testing"

func TestPhrases(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, c := range []struct{ got, want string }{
		{Count(0, "member"), "0 members"},
		{Count(1, "member"), "1 member"},
		{First(nil, 2), ""},
		{First(abc, 3), "a, b, c"},
		{First(abc, 2), "a, b and 1 more"},
		{SomeOf(abc, 1003), "a, b, c and 1000 more"},
		{Command([]string{"x", "--to=a/b", "", "it's", "$(touch x)"}), `x --to=a/b '' 'it'\''s' '$(touch x)'`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
