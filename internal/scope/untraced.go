package scope

// Untraced registers one of a node's resources from a goroutine of its own. Pulumi stores
// the registering call stack with each resource, which would be a tenth of the state.
func Untraced[R any](register func() (R, error)) (resource R, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		resource, err = register()
	}()
	<-done
	return resource, err
}
