package session

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/amount"
)

// A ChargedCall is a call that counts towards limits.
type ChargedCall struct {
	// CallID is as in an ActingCall.
	CallID string `json:"callId"`
	// Own are its charges to limits per session.
	Own []Charge `json:"own,omitempty"`
	// Reservation is the id under which the store holds its charges to limits per day and month, if it has any.
	Reservation string `json:"reservation,omitempty"`
}

// Charges is what the calls of a root session and its children count towards limits.
type Charges struct {
	used   map[TotalKey]json.Number
	byCall map[string]ChargedCall
	// Unclaimed lists the reservations that the store may still hold, although their calls have had no effect.
	Unclaimed []string
}

// Used returns where the total of a limit per session stands.
func (c *Charges) Used(key TotalKey) json.Number { return c.used[key] }

// Has reports whether a call is counted.
func (c *Charges) Has(callID string) bool {
	_, counted := c.byCall[callID]
	return counted
}

func (c *Charges) add(call ChargedCall) {
	if c.used == nil {
		c.used, c.byCall = map[TotalKey]json.Number{}, map[string]ChargedCall{}
	}
	for _, charge := range call.Own {
		c.used[charge.TotalKey] = amount.Add(c.used[charge.TotalKey], charge.Amount)
	}
	c.byCall[call.CallID] = call
	c.settle(call.Reservation)
}

// giveBack takes back the charges of a call that has had no effect.
func (c *Charges) giveBack(callID string) {
	call := c.byCall[callID]
	delete(c.byCall, callID)
	for _, charge := range call.Own {
		c.used[charge.TotalKey] = amount.Sub(c.used[charge.TotalKey], charge.Amount)
	}
	if call.Reservation != "" {
		c.Unclaimed = append(c.Unclaimed, call.Reservation)
	}
}

func (c *Charges) settle(reservation string) {
	c.Unclaimed = slices.DeleteFunc(c.Unclaimed, func(id string) bool { return id == reservation })
}

func (c Charges) clone() Charges {
	c.used, c.byCall, c.Unclaimed = maps.Clone(c.used), maps.Clone(c.byCall), slices.Clone(c.Unclaimed)
	for id, call := range c.byCall {
		call.Own = slices.Clone(call.Own)
		c.byCall[id] = call
	}
	return c
}

func (c *Charges) size() int { return (len(c.used) + 2*len(c.byCall)) * callBytes }
