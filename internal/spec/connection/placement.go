package connection

// A Placement says where a request carries its credential. The zero value is a bearer token.
type Placement struct {
	As PlacementKind
	// Name is that of the header, the query parameter or the cookie.
	Name string
}

// A PlacementKind is a way to send a credential.
type PlacementKind int

// The ways to send a credential.
const (
	AsBearer PlacementKind = iota
	// AsBasic takes the credential as user:password.
	AsBasic
	AsHeader
	AsQuery
	AsCookie
	// AsNothing is for an operation that needs no credential.
	AsNothing
)

// PlacementOr gives the header that the connection names for its credential, or else the fallback.
// An access token is a bearer token, whatever other schemes the API has.
func (k Keys) PlacementOr(fallback Placement) Placement {
	switch {
	case fallback.As == AsNothing:
	case k.Header != "":
		return Placement{As: AsHeader, Name: k.Header}
	case k.OAuth != nil:
		return Placement{As: AsBearer}
	}
	return fallback
}
