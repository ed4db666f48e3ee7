package profile

import "errors"

func (c *compiler) ottlCondition(string) (test, error)            { return nil, errors.ErrUnsupported }
func (c *compiler) ottlValue(string) (func(*Reader) value, error) { return nil, errors.ErrUnsupported }
