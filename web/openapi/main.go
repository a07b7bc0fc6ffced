// Openapi prints the server's OpenAPI document, from which the app's types are made.
package main

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/archmax/archmax/internal/httpapi"
)

func main() {
	s, err := httpapi.New(nil, httpapi.Options{})
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/v1/openapi.json", nil))
	if _, err := answer.Body.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
