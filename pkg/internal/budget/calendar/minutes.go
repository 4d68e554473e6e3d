package calendar

import "math/bits"

// MinutesPerDay holds for every UTC day, since Go's time knows no leap seconds.
const MinutesPerDay = 24 * 60

// Minutes is a set of the minutes of one UTC day.
type Minutes [(MinutesPerDay + 63) / 64]uint64

// Between returns the minutes in [from, to) that lie within the day.
func Between(from, to int) Minutes {
	var m Minutes
	m.fill(from, to)
	return m
}

func (m *Minutes) fill(from, to int) {
	from, to = max(from, 0), min(to, MinutesPerDay)
	for from < to {
		width := min(64-from%64, to-from)
		m[from/64] |= (^uint64(0) >> (64 - width)) << (from % 64)
		from += width
	}
}

// Take removes from m the minutes that are also in other, and returns them.
func (m *Minutes) Take(other *Minutes) Minutes {
	var taken Minutes
	for i := range m {
		taken[i] = m[i] & other[i]
		m[i] &^= other[i]
	}
	return taken
}

// Has reports whether the minute is in the set.
func (m *Minutes) Has(minute int) bool {
	return m[minute/64]>>(minute%64)&1 == 1
}

// First returns the earliest minute in the set, and false if the set is empty.
func (m *Minutes) First() (int, bool) {
	for i, word := range m {
		if word != 0 {
			return i*64 + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}
