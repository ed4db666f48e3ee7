package profile

import (
	"context"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/contexts/ottlspan"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// ottlParser offers converters and no editors, since a profile must not change the telemetry.
func (c *compiler) ottlParser() (ottl.Parser[*ottlspan.TransformContext], error) {
	functions := ottlfuncs.StandardConverters[*ottlspan.TransformContext]()
	isRoot := ottlfuncs.NewIsRootSpanFactory()
	functions[isRoot.Name()] = isRoot
	return ottlspan.NewParser(functions, c.telemetry, ottlspan.EnablePathContextNames())
}

// evaluate gives the zero result on an error, which makes the span malformed.
func (r *Reader) evaluate[T any](eval func(context.Context, *ottlspan.TransformContext) (T, error)) T {
	span := ottlspan.NewTransformContext(r.resourceSpans, r.scopeSpans, r.span)
	defer span.Close()
	result, err := eval(context.Background(), span)
	if err != nil {
		var zero T
		r.malformed, result = true, zero
	}
	return result
}

func (c *compiler) ottlCondition(text string) (test, error) {
	parser, err := c.ottlParser()
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ParseCondition(text)
	return func(r *Reader) bool { return r.evaluate(parsed.Eval) }, err
}

func (c *compiler) ottlValue(text string) (func(*Reader) value, error) {
	parser, err := c.ottlParser()
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ParseValueExpression(text)
	return func(r *Reader) value {
		switch result := r.evaluate(parsed.Eval).(type) {
		case nil:
			return value{}
		case string:
			return value{text: result}
		case int64:
			return wholeNumber(result)
		case time.Time:
			return value{text: result.Format(time.RFC3339Nano)}
		case time.Duration:
			return valueOf(pcommon.NewValueDouble(result.Seconds()))
		case pcommon.Value:
			return valueOf(result)
		default:
			converted := pcommon.NewValueEmpty()
			r.malformed = converted.FromRaw(result) != nil || r.malformed
			return valueOf(converted)
		}
	}, err
}
