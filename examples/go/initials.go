// Package initials abbreviates phrases.
package initials

import "strings"

// Of gives the first letter of each word, in upper case.
func Of(phrase string) string {
	var letters []rune
	for _, word := range strings.Fields(phrase) {
		letters = append(letters, []rune(word)[0])
	}
	return strings.ToUpper(string(letters))
}
