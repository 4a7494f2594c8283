export function isFormType(type: string): boolean {
  return /^application\/x-www-form-urlencoded/i.test(type);
}

/** Why a map or a list cannot be the body of a request of this type. JSON is plain text too. */
export function objectionToFields(type: string): string | undefined {
  const [essence = ''] = type.split(';');
  if (isFormType(type) || /json|^text\/plain/i.test(essence)) return undefined;
  return `a map or a list cannot be sent as ${essence}, only as JSON or as application/x-www-form-urlencoded`;
}
