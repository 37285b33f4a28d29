package shop

import (
	"fmt"
	"time"
)

// Branch is one shop of a chain. Its floor plan has no device that only a hand-written file may name.
type Branch struct {
	Tills int
	// FirstFaults gives the reason for what is wrong when it opens, by the device's id.
	FirstFaults map[string]string
}

// OpenBranch is Open for a branch. A chain has many, so each goes wrong seldom, and its faults last longer.
func OpenBranch(branch Branch, seed uint64) (*Shop, error) {
	return openFloor(branch.floorPlan(), seed, pace{step: 40 * time.Second, maxFaulty: max(1, len(branch.FirstFaults)), oneStepIn: 6})
}

// Plan lists a branch's devices without starting them.
func (b Branch) Plan() []Device { return devicesOf(b.floorPlan()) }

func (b Branch) floorPlan() []planned {
	var plan []planned
	add := func(id, name, group string, m model) {
		plan = append(plan, planned{id, name, group, m, b.FirstFaults[id]})
	}
	for n := 1; n <= b.Tills; n++ {
		id, name := fmt.Sprint("till-", n), fmt.Sprint("Till ", n)
		add(id+"-terminal", name+" terminal", "Checkout", counterTerminal())
		add(id+"-printer", name+" receipts", "Checkout", receiptPrinter([]string{"Receipt 58", "Receipt 80"}[n%2]))
		add(id+"-scanner", name+" scanner", "Checkout", stockScanner())
	}
	add("stock-labels", "Shelf labels", "Stockroom", shelfPrinter())
	add("parcel-labels", "Parcel labels", "Stockroom", parcelPrinter())
	add("office-printer", "Office printer", "Office", laserPrinter(5+15*b.Tills))
	return plan
}
